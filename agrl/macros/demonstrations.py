"""Demonstrations: recorded actions, put in a run's own terms, and how often they use each move."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import grammar
from agrl.envs.actions import Actions, Macro
from agrl.errors import InputError
from agrl.macros.file import naming
from agrl.macros.recordings import Recording, as_actions, read_recording, values_in

_MAX_REPEATS = 1000  # of each action; more is a mistake, and could fill the memory


def read_demonstrations(source: Any, actions: Actions) -> list[list[int]]:
    """Episodes of these actions' values, at their frame skip."""
    recording = read_recording(source, successes_first=True)
    with naming(os.fspath(source) if isinstance(source, str | os.PathLike) else "demos"):
        episodes = values_in(actions, _in_common_terms(recording, actions))
        if not any(episodes):
            raise InputError("there is no action in any episode")
        return [_at_frame_skip(each, recording.frame_skip, actions.frame_skip) for each in episodes]


def move_counts(episodes: Sequence[Sequence[int]], moves: Sequence[Macro]) -> NDArray[np.int64]:
    """(moves,): the uses of each, with every episode split into the fewest moves."""
    counts = np.zeros(len(moves), np.int64)
    distinct = list(dict.fromkeys(moves))  # of a move that is there twice, the first gets the uses
    positions = [moves.index(move) for move in distinct]
    for episode in filter(None, episodes):
        rows = grammar.hindsight(distinct, episode, np.zeros(len(episode)))
        # For each prefix: its fewest moves, and the last of them. Rows come in order of their ends.
        fewest, last = [0] + [len(episode) + 1] * len(episode), [0] * (len(episode) + 1)
        for start, move in zip(rows.start.tolist(), rows.action.tolist(), strict=True):
            end = start + len(distinct[move])
            if fewest[start] + 1 < fewest[end]:
                fewest[end], last[end] = fewest[start] + 1, positions[move]
        end = len(episode)
        while end:
            counts[last[end]] += 1
            end -= len(moves[last[end]])
    return counts


def _in_common_terms(recording: Recording, actions: Actions) -> Sequence[Any]:
    """Where both sides name their buttons, a name means the same though its number may not."""
    if not recording.buttons or actions.has_names(recording.buttons) or not actions.is_named:
        return recording.episodes
    return [list(map(recording.name, episode)) for episode in as_actions(recording.episodes)]


def _at_frame_skip(episode: list[int], recorded: int | None, wanted: int | None) -> list[int]:
    if recorded in (None, wanted or 1):
        return episode
    assert recorded is not None
    if wanted is None:
        raise InputError(
            f"its frame skip is {recorded}, and this environment does not state one; "
            'to use the actions as they are, leave out "frame_skip"'
        )
    if recorded > _MAX_REPEATS * wanted:
        raise InputError(f"its frame skip is over {_MAX_REPEATS:,} times this run's; correct it")
    if recorded % wanted == 0:
        return [action for action in episode for _ in range(recorded // wanted)]
    if wanted % recorded == 0:
        return episode[:: wanted // recorded]
    raise InputError(
        f"its frame skip is {recorded} and this run's is {wanted}; "
        "to convert them, one must be a multiple of the other"
    )
