"""From a grid of settings to rows of the results table."""
