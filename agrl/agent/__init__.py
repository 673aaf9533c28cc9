"""The agent, and how it learns. Start reading at trainer.py."""
