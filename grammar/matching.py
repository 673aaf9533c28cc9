"""Hindsight Action Replay: every macro-action that a run of primitive actions amounts to."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Flags, Floats, Int32s, Int64s, without_rules
from grammar._core.hindsight import match_rows
from grammar.sequences.alphabet import Alphabet
from grammar.sequences.inputs import as_sequence


@dataclass(frozen=True, eq=False)
class HindsightRows:
    """One row for each match, sorted by last step and then longest first."""

    start: Int64s
    length: Int64s
    action: Int64s
    reward: Floats
    discount: Floats

    def __len__(self) -> int:
        return len(self.start)


def hindsight(
    action_set: Iterable[Iterable[Hashable]],
    actions: Iterable[Hashable],
    rewards: ArrayLike,
    *,
    terminated: ArrayLike | None = None,
    truncated: ArrayLike | None = None,
    gamma: float = 0.99,
) -> HindsightRows:
    """Find every place, overlaps included, where an entry of `action_set` matches `actions`.

    Args:
        action_set: Tuples of primitive actions. A primitive is a tuple of one.
        actions: The primitive action of each step.
        rewards: The reward of each step.
        terminated: A flag for each step. No row runs past one; a row ending there has discount 0.
        truncated: A flag for each step. No row runs past one, and the discount is kept.
        gamma: The discount for one step.

    Returns:
        Arrays `start`, `length`, `action` (an index into `action_set`), `reward` (the discounted
        sum over the span) and `discount` (`gamma ** length`).
    """
    if isinstance(gamma, bool) or not isinstance(gamma, Real | float):
        raise TypeError(f"gamma must be a number from 0 to 1, not {gamma!r}")
    if not 0 <= gamma <= 1:
        raise ValueError(f"gamma must be from 0 to 1, not {gamma}")
    alphabet = Alphabet()
    codes, _ = alphabet.encode(actions)
    entries = _encode_entries(action_set, alphabet)
    _check_primitives(entries, codes, alphabet)
    is_terminal = _flags(terminated, "terminated", len(codes))
    is_last = is_terminal | _flags(truncated, "truncated", len(codes))
    step_rewards = _rewards(rewards, len(codes))
    columns = match_rows(Automaton(entries), codes, step_rewards, is_terminal, is_last, gamma)
    return HindsightRows(*columns)


def _encode_entries(action_set: Iterable[Iterable[Hashable]], alphabet: Alphabet) -> Bodies:
    entries: list[Int32s] = []
    index_of: dict[bytes, int] = {}
    listed = action_set if isinstance(action_set, np.ndarray) else as_sequence(action_set)
    for index, entry in enumerate(listed):
        if not isinstance(entry, Iterable):
            raise TypeError(
                f"action_set[{index}] is {entry!r}, not a tuple; write a primitive as ({entry!r},)"
            )
        codes, _ = alphabet.encode(entry)
        if not len(codes):
            raise ValueError(f"action_set[{index}] is empty; an entry needs at least one action")
        if (first := index_of.setdefault(codes.tobytes(), index)) != index:
            raise ValueError(f"action_set[{index}] repeats action_set[{first}]; remove one of them")
        entries.append(codes)
    return without_rules(len(alphabet.tokens), entries)


def _check_primitives(entries: Bodies, codes: Int32s, alphabet: Alphabet) -> None:
    is_primitive = np.zeros(len(alphabet.tokens), np.bool_)
    is_primitive[entries.symbols[entries.offsets[:-1][np.diff(entries.offsets) == 1]]] = True
    if not is_primitive.all() and not (is_known := is_primitive[codes]).all():
        step = int(np.argmin(is_known))
        action = alphabet.tokens[codes[step]]
        raise ValueError(
            f"action {action!r} at step {step} has no one-step entry; action_set must hold "
            f"the primitives, such as ({action!r},), as well as the macros"
        )


def _per_step(values: ArrayLike, name: str, n_steps: int) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have one number for each action: {error}") from None
    if array.shape != (n_steps,):
        raise ValueError(
            f"{name} must have one value for each of the {n_steps} actions, not shape {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    return array


def _rewards(values: ArrayLike, n_steps: int) -> Floats:
    rewards = np.ascontiguousarray(_per_step(values, "rewards", n_steps), np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        # No sum over a span can overflow if this does not.
        bound = n_steps * np.maximum(rewards.max(initial=0), -rewards.min(initial=0))
    if np.isfinite(bound):
        return rewards
    step = int(np.argmax(np.abs(rewards)))  # the first NaN, if there is one
    if np.isfinite(rewards[step]):
        raise ValueError(f"the reward of step {step} is too large to add up; scale them down")
    raise ValueError(f"rewards must be finite, but that of step {step} is {rewards[step]}")


def _flags(values: ArrayLike | None, name: str, n_steps: int) -> Flags:
    if values is None:
        return np.zeros(n_steps, np.bool_)
    array = _per_step(values, name, n_steps)
    flags = array.astype(np.bool_)
    if array.dtype != np.bool_ and not np.array_equal(flags, array):
        raise ValueError(f"{name} must hold flags: True and False, or 1 and 0")
    return flags
