"""Between tokens and symbols: spelling rules out, and writing sequences with them."""
