"""A run: its plan, the building of its parts, the loop that trains them, and its folder."""
