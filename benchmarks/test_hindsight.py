"""Hindsight Action Replay on a million steps, against NumPy and against more macros."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from racing import Race, Report
from workloads import MILLION, held_buttons

import grammar

GAMMA = 0.99
ACTIONS = held_buttons().astype(np.int64)
REWARDS = (np.random.default_rng(1).random(MILLION) < 0.05).astype(np.float64)
TERMINATED = np.arange(MILLION) % 1000 == 999

ActionSet = list[tuple[int, ...]]


def action_set(n_macros: int) -> ActionSet:
    """The primitives, and macros of 2 to 16 steps cut from the play at random."""
    rng = np.random.default_rng(2)
    macros: dict[tuple[int, ...], None] = {}
    while len(macros) < n_macros:
        start = rng.integers(MILLION - 16)
        macros[tuple(ACTIONS[start : start + rng.integers(2, 17)].tolist())] = None
    return [(action,) for action in range(18)] + list(macros)


def compiled(entries: ActionSet) -> Callable[[], Any]:
    return partial(grammar.hindsight, entries, ACTIONS, REWARDS, terminated=TERMINATED, gamma=GAMMA)


def vectorised(entries: ActionSet) -> list[NDArray[Any]]:
    """The same rows. Each macro narrows its candidate starts one step at a time."""
    actions = ACTIONS.astype(np.uint8)
    primitive_index = np.zeros(256, np.int64)
    continued = np.append(np.where(TERMINATED[:-1], 255, actions[1:]), 255).astype(np.uint8)
    blocks = []
    for index, entry in sorted(enumerate(entries), key=lambda item: -len(item[1])):
        if len(entry) == 1:
            primitive_index[entry[0]] = index
            continue
        starts = np.flatnonzero((actions == entry[0]) & (continued == entry[1]))
        for offset in range(2, len(entry)):
            starts = starts[continued[starts + offset - 1] == entry[offset]]
        steps = np.arange(len(entry))
        rewards = REWARDS[starts[:, None] + steps] @ GAMMA**steps
        blocks.append((starts, np.full(len(starts), index), rewards))
    blocks.append((np.arange(len(actions)), primitive_index[actions], REWARDS))
    start, action, reward = (np.concatenate(column) for column in zip(*blocks, strict=True))
    lengths = np.array([len(entry) for entry in entries])
    order = np.argsort(start + lengths[action], kind="stable")
    start, action, reward = start[order], action[order], reward[order]
    length = lengths[action]
    discount = np.where(TERMINATED[start + length - 1], 0.0, (GAMMA**lengths)[action])
    return [start, length, action, reward, discount]


def test_against_numpy(race: Race, report: Report) -> None:
    entries = action_set(64)
    rows = compiled(entries)()
    ours = [rows.start, rows.length, rows.action, rows.reward, rows.discount]
    np.testing.assert_allclose(ours, vectorised(entries), rtol=0, atol=1e-9)
    report["hindsight, 64 macros: times faster than NumPy"]["held"] = race(
        compiled(entries), lambda: vectorised(entries), rounds=15
    )


def test_many_macros(race: Race, report: Report) -> None:
    many, few = compiled(action_set(1024)), compiled(action_set(64))
    report["hindsight, 1,024 macros: time a row as a multiple of that with 64"]["held"] = (
        len(few()) / len(many()) / race(many, few, rounds=15)
    )
