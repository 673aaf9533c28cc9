"""Networks, learners and replay. They know of moves, and nothing of grammars or folders."""
