"""What a user asks for, the settings and their presets, and the plan that they resolve to."""
