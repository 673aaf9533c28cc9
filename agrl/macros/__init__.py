"""Macro-actions: finding them, numbering them and storing them."""
