"""Torsos that read a state, and heads that grow with the action set."""
