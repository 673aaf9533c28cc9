"""Algorithm 1 of the paper, the policy that plays moves, and evaluation."""
