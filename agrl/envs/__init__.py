"""Environments, and what an agent needs to know about them."""
