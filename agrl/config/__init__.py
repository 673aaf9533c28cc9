"""What a user asks for, the settings, their presets, and the plan that they resolve to."""

from agrl.config.request import Config

__all__ = ["Config"]
