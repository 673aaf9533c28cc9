"""Macro-actions: finding them, and the files that hold them and episodes."""
