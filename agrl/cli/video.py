"""A video of an agent's play, with the running move written under the game."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agrl.agent.agent import Agent
from agrl.agent.evaluation import Watcher
from agrl.agent.policy import PlayedStep
from agrl.envs.episode import Episode
from agrl.errors import InputError, RunError

_CODECS = {".mp4": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
_WIDTH = 480
_LINE_HEIGHT = 26
_MARGIN = 8
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.55
_WHITE, _GREY, _YELLOW = (255, 255, 255), (150, 150, 150), (255, 210, 60)


@contextmanager
def filming(path: Path, agent: Agent) -> Iterator[Watcher]:
    """Yields a function that adds a frame. The file appears only once it is whole."""
    if path.suffix.lower() not in _CODECS:
        raise InputError(f"the video's name must end in {', '.join(_CODECS)}, unlike {path}")
    if path.exists():
        raise FileExistsError(f"{path} exists; name a new file for the video")
    path.parent.mkdir(parents=True, exist_ok=True)
    # FFmpeg would read a name such as 12:30.mp4 as a protocol, so it is given a plain one.
    with tempfile.TemporaryDirectory(dir=path.parent.resolve(), prefix=".video-") as folder:
        video = _Video(Path(folder, f"video{path.suffix.lower()}"), agent)
        try:
            yield video.add_frame
        finally:
            video.close()
        if not video.is_whole():
            raise RunError(f"cannot write {path}; check that the disk has room, or try .avi")
        video.path.rename(path)


class _Video:
    def __init__(self, path: Path, agent: Agent) -> None:
        self.path = path
        self._agent = agent
        self._writer: cv2.VideoWriter | None = None
        self._n_frames = 0

    def add_frame(self, episode: Episode, played: PlayedStep) -> None:
        frame = np.vstack([self._screen(episode.env), self._caption(episode.score, played)])
        if self._writer is None:
            codec, rate = (
                cv2.VideoWriter.fourcc(*_CODECS[self.path.suffix]),
                self._rate(episode.env),
            )
            self._writer = cv2.VideoWriter(str(self.path), codec, rate, (_WIDTH, len(frame)))
        self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        self._n_frames += 1

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()

    def is_whole(self) -> bool:
        """OpenCV reports no failed write, so the frames are read back."""
        film = cv2.VideoCapture(str(self.path))
        n_frames = sum(1 for _ in iter(film.grab, False))
        film.release()
        return n_frames == self._n_frames

    def _rate(self, env: gym.Env[Any, Any]) -> float:
        frame_skip = self._agent.actions.frame_skip
        if frame_skip and hasattr(env.unwrapped, "ale"):
            return 60 / frame_skip  # ale-py's render_fps is not the console's rate
        return float(env.metadata.get("render_fps") or 30)

    def _screen(self, env: gym.Env[Any, Any]) -> NDArray[Any]:
        problem = "the environment rendered no image"
        try:
            image = env.render()
        except gym.error.Error as error:  # such as a drawing library that is missing
            raise RunError(f"{problem} ({error})") from error
        if not isinstance(image, np.ndarray) or image.shape[2:] != (3,) or image.dtype != np.uint8:
            raise RunError(f"{problem} in RGB of uint8, so leave out --video")
        height = 2 * max(1, round(image.shape[0] * _WIDTH / image.shape[1] / 2))  # even, for codecs
        return cv2.resize(image, (_WIDTH, height), interpolation=cv2.INTER_NEAREST)

    def _caption(self, score: float, played: PlayedStep) -> NDArray[np.uint8]:
        actions, macro = self._agent.actions, self._agent.action_set[played.move]
        kind = f"macro, step {played.offset + 1} of {len(macro)}" if len(macro) > 1 else "primitive"
        if played.abandoned is not None:
            kind += " (last one abandoned)"
        lines = [
            (f"score {score:g}   {actions.name(macro[played.offset])}", _WHITE),
            (kind, _GREY),
            (_shortened(actions.spell(macro)), _YELLOW if len(macro) > 1 else _GREY),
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
