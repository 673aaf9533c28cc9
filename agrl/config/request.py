"""What a user asks of a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any, Literal


@dataclass(frozen=True)
class Config:
    """The flags of `agrl train`. A field left at None takes the preset's value.

    Attributes:
        env: An Atari game, `hanoi`, a gymnasium id, or a function that returns an environment.
        agent: `sac` or `ddqn`.
        preset: `fast`, `sparse` or `paper`. None is `sparse` on MiniGrid and BabyAI, else `fast`.
        macros: `grammar`, `none`, `repeat`, `random`, a macro file, or a list of tuples.
        steps: The budget, in primitive steps.
        seed: Decides everything random in the run.
        eval_episodes: Whole games in the final evaluation.
        device: A torch device, or `auto` for CUDA where there is one.
        out: The run folder. By default, a new one under `runs/`.
        rounds: How many times to look for macros.
        hindsight: Whether replay uses Hindsight Action Replay.
        balanced_replay: Whether each action gets an equal share of a batch.
        abandon_z: The threshold of Abandon Ship. Here None switches it off.
        transfer: Whether the networks are kept when macros arrive.
        torso: An earlier run whose torso is loaded and frozen, or a function from the observation
            space to a `torch.nn.Module` that gives a batch of features.
        init: An earlier run whose weights and macros this one starts from.
        demos: Recorded actions, from this task or another: a list of episodes, a JSON or JSON
            Lines file, a run folder, or a Minari dataset.
        overrides: Any other setting, by its `--set` key.
    """

    env: str | Callable[..., Any]
    _: KW_ONLY
    agent: str = "sac"
    preset: str | None = None
    macros: str | PathLike[str] | Sequence[Sequence[Any]] = "grammar"
    steps: int | None = None
    seed: int = 0
    eval_episodes: int | None = None
    device: str = "auto"
    out: str | PathLike[str] | None = None
    rounds: int | None = None
    hindsight: bool | None = None
    balanced_replay: bool | None = None
    abandon_z: float | Literal["preset"] | None = "preset"
    transfer: bool | None = None
    torso: str | PathLike[str] | Callable[[Any], Any] | None = None
    init: str | PathLike[str] | None = None
    demos: Any = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
