"""Experience replay: steps stored once, and rows that point into them."""
