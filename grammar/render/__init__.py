"""Grammars as text, DOT and HTML."""
