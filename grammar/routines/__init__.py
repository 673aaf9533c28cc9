"""Finding routines: patterns that recur with steps missing, extra or swapped."""
