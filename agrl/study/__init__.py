"""Many runs: making them, keeping their results, and comparing them."""
