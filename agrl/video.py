"""A video of an agent's play, with the running move written under the game."""

from pathlib import Path
from types import TracebackType
from typing import Any

import cv2
import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agrl.agent import Agent
from agrl.envs.game import Game
from agrl.errors import InputError, RunError
from agrl.player import Turn

_CODECS = {".mp4": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
_WIDTH = 480
_LINE_HEIGHT = 26
_MARGIN = 8
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.55
_WHITE, _GREY, _YELLOW = (255, 255, 255), (150, 150, 150), (255, 210, 60)


class Video:
    """A context that writes a frame each time `add_frame` is called."""

    def __init__(self, path: Path, agent: Agent) -> None:
        if path.suffix.lower() not in _CODECS:
            raise InputError(f"the video's name must end in {', '.join(_CODECS)}, unlike {path}")
        if path.exists():
            raise FileExistsError(f"{path} exists; name a new file for the video")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._agent = agent
        self._writer: cv2.VideoWriter | None = None

    def __enter__(self) -> "Video":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if self._writer is not None:
            self._writer.release()

    def add_frame(self, game: Game, turn: Turn) -> None:
        frame = np.vstack([self._screen(game.env), self._caption(game.score, turn)])
        if self._writer is None:
            codec = cv2.VideoWriter.fourcc(*_CODECS[self._path.suffix.lower()])
            # ale-py states the rate of its own default frame skip, not that of the console.
            frame_skip = self._agent.controls.frame_skip
            rate = 60 / frame_skip if frame_skip > 1 else game.env.metadata.get("render_fps", 30)
            self._writer = cv2.VideoWriter(str(self._path), codec, rate, (_WIDTH, len(frame)))
            if not self._writer.isOpened():
                raise RunError(f"cannot write {self._path}; check the folder, or try an .avi file")
        self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))

    def _screen(self, env: gym.Env[Any, Any]) -> NDArray[Any]:
        problem = f"{self._agent.plan.env} rendered no image"
        try:
            image = env.render()
        except gym.error.Error as error:  # such as a drawing library that is missing
            raise RunError(f"{problem} ({error})") from error
        if not isinstance(image, np.ndarray) or image.shape[2:] != (3,) or image.dtype != np.uint8:
            raise RunError(f"{problem} in RGB of uint8, so leave out --video")
        height = 2 * max(1, round(image.shape[0] * _WIDTH / image.shape[1] / 2))  # even, for codecs
        return cv2.resize(image, (_WIDTH, height), interpolation=cv2.INTER_NEAREST)

    def _caption(self, score: float, turn: Turn) -> NDArray[np.uint8]:
        controls, macro = self._agent.controls, self._agent.action_set[turn.move]
        kind = f"macro, step {turn.offset + 1} of {len(macro)}" if len(macro) > 1 else "primitive"
        if turn.abandoned is not None:
            kind += " (last one abandoned)"
        lines = [
            (f"score {score:g}   {controls.name(macro[turn.offset])}", _WHITE),
            (kind, _GREY),
            (_shortened(controls.spell(macro)), _YELLOW if len(macro) > 1 else _GREY),
        ]
        panel = np.zeros((len(lines) * _LINE_HEIGHT + _MARGIN, _WIDTH, 3), np.uint8)
        for row, (text, colour) in enumerate(lines, 1):
            corner = (_MARGIN, row * _LINE_HEIGHT - 4)
            cv2.putText(panel, text, corner, _FONT, _FONT_SCALE, colour, 1, cv2.LINE_AA)
        return panel


def _shortened(text: str) -> str:
    words = text.split()[:40]  # more never fit
    while words and cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)[0][0] > _WIDTH - 2 * _MARGIN:
        words.pop()
        text = " ".join([*words, "..."])
    return text
