"""Every number and switch of a run, with the values that it may take."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

from agrl.errors import InputError, suggestion


class _Range(NamedTuple):
    low: float
    high: float
    wording: str


# Replay numbers its frames in 32 bits, and a step can bring two of them.
Count = Annotated[int, _Range(0, 10**9, "a whole number from 0 to 1,000,000,000")]
Size = Annotated[int, _Range(1, 10**9, "a whole number from 1 to 1,000,000,000")]
Several = Annotated[int, _Range(2, 10**9, "a whole number from 2 to 1,000,000,000")]
Width = Annotated[int, _Range(2, 2**14, "a whole number from 2 to 16,384")]
Pixels = Annotated[int, _Range(25, 210, "a whole number from 25 to 210")]
Threads = Annotated[int, _Range(1, 1024, "a whole number from 1 to 1,024")]
Fraction = Annotated[float, _Range(0, 1, "a number from 0 to 1")]
NonNegative = Annotated[float, _Range(0, math.inf, "a number that is not negative")]
Positive = Annotated[float, _Range(math.ulp(0), math.inf, "a number above 0")]
Finite = Annotated[float, _Range(-math.inf, math.inf, "a number")]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/training.md explains each key, and the presets start from these defaults.

    A stored run that lacks a key gets the default, so a new key's must keep the old behaviour.
    """

    steps: Size = 100_000
    threads: Threads = 1
    checkpoint_every: Size = 10_000
    log_every: Size = 1_000

    # Environment
    clip_rewards: bool = True
    frame_skip: Size = 4
    noop_max: Count = 30
    screen_size: Pixels = 84

    # Network
    network: Literal["small", "nature"] = "small"
    motion_gain: Positive = 1.0
    hidden_units: Width = 256
    layer_norm: bool = True
    dueling: bool = True
    initialiser: Literal["he", "torch"] = "torch"

    # Learning
    gamma: Fraction = 0.99
    n_step: Size = 8
    batch_size: Size = 32
    replay_size: Size = 1_000_000
    warmup_steps: Count = 2_000
    update_every: Size = 4
    target_sync_every: Size = 1_000
    learning_rate: Positive = 3e-4
    anneal_share: Fraction = 0.0
    adam_epsilon: Positive = 1e-4
    loss: Literal["huber", "mse"] = "mse"
    epsilon_final: Fraction = 0.05
    epsilon_decay_steps: Count = 15_000

    # SAC
    shared_torso: bool = True
    target_actor: bool = True
    actor_loss: Literal["soft_value", "cross_entropy"] = "soft_value"
    critics: Literal["mean", "min"] = "mean"
    temperature: NonNegative = 0.01
    entropy_target: Fraction | None = None

    # Finding macros
    rounds: Count = 1
    first_round: Size = 20_000
    round_every: Size = 20_000
    greedy_every: Count = 2_000
    greedy_max_steps: Size = 500
    greedy_in_controls: bool = False
    best_episodes: Size = 5
    method: Literal["sequitur", "repair", "iggi"] = "sequitur"
    k: Several = 2
    mdl: bool = True
    mdl_fallback: bool = True
    max_macros: Size | None = 32
    max_macro_length: Several | None = 16
    repeat_lengths: tuple[Width, ...] = (2, 4, 8, 16)

    # Using macros
    hindsight: bool = True
    balanced_replay: bool = True
    transfer: bool = True
    macro_corrections: bool = False
    discount_within_macros: bool = True
    exploration_bonus: NonNegative = 4.0
    random_steps_after_round: Count = 500
    abandon_z: Finite | None = 1.0
    abandon_window: Size = 30_000
    abandon_warmup: Size = 100

    # Evaluation
    eval_episodes: Size = 30
    eval_epsilon: Fraction = 0.01
    eval_max_steps: Size = 27_000
    eval_every: Count = 25_000
    interim_eval_episodes: Size = 5


_HINTS = get_type_hints(Settings, include_extras=True)


def check_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Give each value, which may be command-line text, the type of its setting."""
    checked = {}
    for key, value in values.items():
        if key not in _HINTS:
            raise InputError(
                f"there is no setting {key!r}.{suggestion(str(key), _HINTS)} docs/training.md "
                "lists them; an argument of the environment is written env.NAME=VALUE"
            )
        try:
            checked[key] = _convert(from_text(value), _HINTS[key])
        except (ValueError, OverflowError):
            raise InputError(f"{key} must be {_wording(_HINTS[key])}, not {value!r}") from None
    return checked


def from_text(value: Any) -> Any:
    """The number, list, truth value or None that a string spells. Anything else is unchanged."""
    if not isinstance(value, str):
        return value
    words = {"none": None, "null": None, "true": True, "false": False}
    if value.lower() in words:
        return words[value.lower()]
    for parse in (int, float, json.loads):
        try:
            return parse(value)
        except (ValueError, RecursionError):
            continue
    return value


def _convert(value: Any, hint: Any) -> Any:
    kind, options = get_origin(hint), get_args(hint)
    if kind is Union:
        return None if value is None else _convert(value, options[0])
    if kind is tuple:
        items = value.strip("()").split(",") if isinstance(value, str) else value
        items = items if isinstance(items, list | tuple) else [items]
        if items:
            return tuple(_convert(from_text(item), options[0]) for item in items)
    elif kind is Literal:
        if isinstance(value, str) and value in options:
            return value
    elif hint is bool:
        if isinstance(value, Integral | np.bool_) and value in (0, 1):
            return bool(value)
    elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        number_type, allowed = options
        if allowed.low <= value <= allowed.high and number_type(value) == value:
            return number_type(value)
    raise ValueError(value)


def _wording(hint: Any) -> str:
    kind, options = get_origin(hint), get_args(hint)
    if kind is Union:
        return " or ".join("None" if part is NoneType else _wording(part) for part in options)
    if kind is tuple:
        return f"a list such as 2,4,8, each item {_wording(options[0])}"
    if kind is Literal:
        return " or ".join(options)
    return "true or false" if hint is bool else str(options[1].wording)
