"""Changes a routine's steps to what most of its occurrences do, for as long as that saves bits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from grammar._core.alignment import EXTRA, MAX_STEPS, MISSING, find_slips
from grammar._core.bodies import Int32s
from grammar._core.words import shuffled
from grammar.routines.costs import MIN_STEPS, Background, Fit, Steps
from grammar.routines.loops import Loop, is_further_round, loops_of
from grammar.routines.runs import sample

# The occurrences that are read to grow a seed, and to settle the best one's steps.
_N_READ_TO_GROW = 48
_N_READ_TO_SETTLE = 128
_N_READ_OF_MAIN = 512  # few routines are main ones, and their steps matter most
_MAIN_SHARE = 0.15  # of the tokens left
_MAX_SETTLINGS = 3
_BLOCK = 512  # tokens; a common routine is settled in a sample of such blocks
_SHORT = 5  # steps
_MARGIN = 16  # tokens on either side of an occurrence, into which its routine may grow
_WIDE_MARGIN = 128  # the same, for the tokens that are shuffled
_SHUFFLE_REACH = 32
_N_SWEEPS = 2
_N_SWEEPS_OF_LOOP = 16  # among its few kinds of token, most swaps would make a run
_MAX_ROUNDS = 30
# A slip is tried as a change if this share of the occurrences have it, and it is among the first.
_MIN_SHARE = 0.2
_MAX_TRIED = 5
# A routine is tried further for as long as this share of its occurrences go on alike.
_MIN_SHARE_GOING_ON = 0.4
_LOOK_AHEAD = 3
_MIN_SHARE_SAVED = 0.75  # by a much longer routine, of what the short one saves
# With one round of a loop, a routine must cover this share of the tokens that it did.
_MIN_COVER_OF_LOOP = 0.9
_MIN_COVER_OF_REPEAT = 1.2  # where the loop is not certain


class _Change(NamedTuple):
    """The steps from `start` up to `stop` make way for `others`."""

    start: int
    stop: int
    others: Steps


def grown(background: Background, codes: Int32s, word: Steps, starts: Int32s) -> Fit:
    """A rough routine, from the surroundings of the places where a word starts."""
    steps = _plain(word)
    if len(steps) < len(word):  # each round of a loop is an occurrence
        rounds = np.arange(0, len(word) - len(steps) + 1, len(steps), dtype=np.int32)
        starts = np.unique(starts[:, None] + rounds)
    seed = Fit(steps, starts, starts + len(steps), len(starts), 0)
    return _refined(background, codes, seed, _N_READ_TO_GROW)


def settled(background: Background, codes: Int32s, rough: Fit) -> Fit:
    """Refine a routine among all its occurrences, and not just its seed's. Then find them all.

    The result does not pay if chance explains it.
    """
    blocks = np.arange(0, len(codes) - 1, _BLOCK, dtype=np.int32)
    is_main = rough.n_expected * len(rough.steps) > _MAIN_SHARE * background.n_tokens
    n_read = _N_READ_OF_MAIN if is_main else _N_READ_TO_SETTLE
    n_blocks = ceil(len(blocks) * n_read / rough.n_expected)
    part, scale = codes, 1.0
    if 2 * n_blocks < len(blocks):
        part, _ = sample(codes, blocks, blocks + _BLOCK, n_blocks, 0)
        scale = len(codes) / len(part)
    fit = background.fit(rough.steps, part, rough.n_expected, scale)
    for _ in range(_MAX_SETTLINGS):
        if not fit.pays or _is_mostly_loop(background, part, fit):
            break
        steps = _refined(background, part, fit, n_read).steps
        if steps == fit.steps:
            break
        fit = background.fit(steps, part, fit.n_expected, scale)
    while fit.pays and (shorter := _without_chance_end(background, part, fit, scale)):
        fit = shorter
    if not fit.pays:
        return fit
    whole = background.fit(fit.steps, codes, fit.n_expected)
    if loop := max(loops_of(background, part, fit), key=lambda each: each.is_certain, default=None):
        once = _with_one_round(background, codes, whole, loop)
        wanted = _MIN_COVER_OF_LOOP if loop.is_certain else _MIN_COVER_OF_REPEAT
        if once.pays and once.n_covered >= wanted * whole.n_covered:
            return once._replace(unrolled=fit.steps)
        if loop.is_certain and not once.pays:  # its steps only spell out the loop
            return once
    return _if_order_matters(background, whole, *_and_shuffled(part, fit, _N_SWEEPS))


def _is_mostly_loop(background: Background, codes: Int32s, fit: Fit) -> bool:
    """Refining such steps is slow, and would only write out more rounds."""
    is_repetitive = len(fit.steps) > 2 * len(set(fit.steps))
    return is_repetitive and any(loop.is_certain for loop in loops_of(background, codes, fit))


def _with_one_round(background: Background, codes: Int32s, fit: Fit, loop: Loop) -> Fit:
    """A loop with little around it is the routine, and each round an occurrence.

    Otherwise it is a part of the routine, which is settled again without the further rounds.
    """
    n_around = len(set(fit.steps) - set(loop.steps))
    if loop.is_certain and n_around < MIN_STEPS <= len(loop.steps):
        alone = background.fit(loop.steps, codes, background.n_tokens / len(loop.steps))
        alone = background.fit(loop.steps, codes, alone.n_expected)
        if not alone.pays:
            return alone
        return _if_order_matters(background, alone, *_and_shuffled(codes, alone, _N_SWEEPS_OF_LOOP))
    if not n_around:
        return fit._replace(bits_saved=0)
    places = np.flatnonzero(~is_further_round(codes, loop.steps)).astype(np.int32)
    steps = np.array(fit.steps, np.int32)
    steps = steps[~is_further_round(steps, loop.steps)]
    background = Background(shorter := codes[places])
    if (once := background.fit(_plain(tuple(steps.tolist())), shorter, fit.n_expected)).pays:
        once = settled(background, shorter, once)
    if not once.pays:
        return once
    once = once._replace(starts=places[once.starts], stops=places[once.stops])
    # Leaving rounds out makes even random tokens regular, so they are shuffled before that.
    around, mixed = (
        each[~is_further_round(each, loop.steps)] for each in _and_shuffled(codes, once, _N_SWEEPS)
    )
    return _if_order_matters(background, once, around, mixed)


def _and_shuffled(codes: Int32s, fit: Fit, n_sweeps: int) -> tuple[Int32s, Int32s]:
    """The codes around some occurrences, as they are and shuffled."""
    around, _ = sample(codes, fit.starts, fit.stops, _N_READ_TO_GROW, _WIDE_MARGIN)
    return around, shuffled(around, _SHUFFLE_REACH, n_sweeps)


def _if_order_matters(background: Background, fit: Fit, around: Int32s, mixed: Int32s) -> Fit:
    """Where some stretches favour a few tokens, any order of those tokens saves bits."""
    counts = background.count_as_good(fit.steps, around, mixed, fit.n_expected)
    return fit if _is_beyond_chance(*counts) else fit._replace(bits_saved=0)


def _is_beyond_chance(count: int, expected: float) -> bool:
    """Twice what is expected, and three deviations more."""
    return count > 2 * expected + 3 * sqrt(expected)


def _without_chance_end(
    background: Background, codes: Int32s, fit: Fit, scale: float
) -> Fit | None:
    """A short routine does not pay where a step is missing, so none of its occurrences show that
    a step at its end is there by chance."""
    steps = fit.steps
    if len(steps) > _SHORT:
        return None
    ends = [(steps[:-1], steps[-2:]), (steps[1:], steps[1::-1])]
    for shorter, (neighbour, end) in ends:
        chance = 2 ** -background.step_bits((neighbour, end))[1]
        other = background.fit(shorter, codes, fit.n_expected / chance, scale)
        by_chance = chance * len(other.starts)
        # A pair is no routine, so even where it saves more, a third step that is real stays.
        is_kept = len(shorter) < MIN_STEPS and _is_beyond_chance(len(fit.starts), by_chance)
        if other.bits_saved > fit.bits_saved and not is_kept:
            return other
    return None


def _refined(background: Background, codes: Int32s, known: Fit, n_read: int) -> Fit:
    """It reads only around `n_read` occurrences, and its result's places are in that sample."""
    codes, n_held = sample(codes, known.starts, known.stops, n_read, _MARGIN)
    scale = known.n_expected / n_held
    best = background.fit(known.steps, codes, known.n_expected, scale)
    votes, tried = _votes(codes, best), {best.steps}
    for _ in range(_MAX_ROUNDS):
        for steps in map(_plain, _proposals(codes, best, votes)):
            if steps in tried or not MIN_STEPS <= len(steps) <= MAX_STEPS:
                continue
            tried.add(steps)
            fit = background.fit(steps, codes, best.n_expected, scale)
            if fit.bits_saved > best.bits_saved or _goes_on(best, fit):
                best, votes = fit, _votes(codes, fit)
                break
        else:
            break
    # A rare token pays as a step even if it is mostly missing, but that is not the usual way.
    while unusual := [c for c, share in votes.most_common() if share >= 0.5 and not c.others]:
        best = background.fit(
            _plain(_changed(best.steps, unusual[:1])), codes, best.n_expected, scale
        )
        votes = _votes(codes, best)
    return best


def _goes_on(short: Fit, long: Fit) -> bool:
    """Whether most occurrences gain from a much longer routine, at little cost in all.

    The others lose less than it seems, since they may yet have the short one.
    """
    return (
        len(long.steps) >= 2 * len(short.steps)
        and long.n_expected > short.n_expected / 2
        and long.bits_saved > max(_MIN_SHARE_SAVED * short.bits_saved, 0)
    )


def _plain(steps: Steps) -> Steps:
    """A step that is done twice in a row is one step, and a loop that goes round twice, once."""
    steps = tuple(step for step, _ in groupby(steps))
    periods = (p for p in range(2, len(steps) // 2 + 1) if steps[p:] == steps[:-p])
    return steps[: max(next(periods, len(steps)), MIN_STEPS)]


def _proposals(codes: Int32s, fit: Fit, votes: Counter[_Change]) -> Iterator[Steps]:
    """The first that pays is taken, so the cheap and the bold come first."""
    steps = fit.steps
    yield _changed(steps, [change for change, share in votes.items() if share > 0.5])
    for change, _ in votes.most_common(_MAX_TRIED):
        yield _changed(steps, [change])
    after = _continuation(codes, fit.stops, 1, MAX_STEPS - len(steps))
    yield steps + after
    before = _continuation(codes, fit.starts - 1, -1, MAX_STEPS - len(steps))[::-1]
    yield before + steps
    for length in _LOOK_AHEAD, 1:  # with few kinds of token, a continuation runs on by chance
        yield steps + after[:length]
        yield before[-length:] + steps


def _votes(codes: Int32s, fit: Fit) -> Counter[_Change]:
    """The common slips as changes, each with the share of the occurrences that have it."""
    steps, n = fit.steps, len(fit.starts)
    _, kinds, at, positions = find_slips(codes, np.array(steps, np.int32), fit.starts, fit.stops).T
    tokens = np.where(kinds == EXTRA, codes[positions], 0).astype(np.int64)
    slips, counts = np.unique(tokens << 16 | at << 8 | kinds, return_counts=True)
    is_common = counts >= _MIN_SHARE * n
    votes: Counter[_Change] = Counter()
    for slip, count in zip(slips[is_common].tolist(), counts[is_common].tolist(), strict=True):
        token, j, kind = slip >> 16, slip >> 8 & 255, slip & 255
        if kind == MISSING:
            change = _Change(j, j + 1, ())
        elif kind == EXTRA:
            change = _Change(j, j, (token,))
        else:
            change = _Change(j, j + 2, (steps[j + 1], steps[j]))
        votes[change] = count / n
    return votes


def _changed(steps: Steps, changes: Iterable[_Change]) -> Steps:
    """Of changes that overlap, the first is made."""
    result: list[int] = []
    done = 0
    for start, stop, others in sorted(changes):
        if start >= done:
            result += steps[done:start] + others
            done = stop
    return (*result, *steps[done:])


def _continuation(codes: Int32s, positions: Int32s, direction: int, max_length: int) -> Steps:
    """The tokens that usually come from these positions on, in their usual order.

    A token counts if it is among the next few, so steps that come in any order do not end it.
    """
    wall = int(codes[0])
    found: list[int] = []
    queues = codes.take(
        positions[:, None] + direction * np.arange(_MARGIN + _LOOK_AHEAD), mode="clip"
    )
    queues[np.logical_or.accumulate(queues == wall, axis=1)] = wall
    while len(found) < min(max_length, _MARGIN):
        nexts = queues[:, :_LOOK_AHEAD]
        tokens, votes = np.unique(
            np.repeat(nexts, np.arange(_LOOK_AHEAD, 0, -1), 1), return_counts=True
        )
        if not (votes := votes * (tokens != wall)).any():
            break
        token = int(tokens[votes.argmax()])
        is_taken = np.logical_or.accumulate(nexts == token, axis=1)
        is_going_on = is_taken[:, -1]
        if found and is_going_on.mean() < _MIN_SHARE_GOING_ON:
            break
        found.append(token)
        nexts[is_taken] = queues[:, 1 : _LOOK_AHEAD + 1][is_taken]
        queues[is_going_on, _LOOK_AHEAD:-1] = queues[is_going_on, _LOOK_AHEAD + 1 :]
    return tuple(found)
