"""Numbers about rules and sequences: bits, evidence, scores and differences between groups."""
