"""From sequences of codes to a grammar. Every step takes `Bodies` and returns `Bodies`."""
