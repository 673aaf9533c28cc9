"""Grammars as JSON files and as pickles. Nothing that is read back is trusted."""
