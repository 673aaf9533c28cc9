"""Finds routines one at a time, in the input with its runs collapsed.

Exact words are ranked by how far they exceed chance, and the first few that pay are grown by
trying their commonest slips and continuations. The best is refined among all its occurrences and
claims them. The background is then fitted to the rest, where the search goes on.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from grammar._core.alignment import EXTRA, MISSING, SWAPPED, find_slips
from grammar._core.bodies import Int32s
from grammar.routines.costs import (
    MATCH_BITS,
    MIN_COUNT,
    MIN_STEPS,
    SLIP_BITS,
    Background,
    Fit,
)
from grammar.routines.refining import settled
from grammar.routines.runs import each_position
from grammar.routines.seeds import Explored, Seeds

# A routine is final once its batch is full, so it is the same however many more are asked for.
BATCH = 10

# For each routine, seeds are grown until so many have paid, or so many have not.
_N_GROWN = 3
_MAX_FAILURES = 10
_STALE_SHARE = 0.7  # seeds are counted again once no more of their tokens are left
_MAX_DISTANCE = 0.4  # of a variant from its routine, in slips a step


def find_routines(codes: Int32s, n_batches: int) -> list[Fit]:
    """The routines in the codes of `Runs`, best first."""
    background = Background(codes)
    found: list[list[Fit]] = []  # each routine, then its variants
    claims = _claims(codes, background)
    while len(found) < n_batches * BATCH and (fit := next(claims, None)):
        forms = [fit, fit._replace(steps=fit.unrolled)] if fit.unrolled else [fit]
        likenesses = [max(_likeness(background, usual, f) for f in forms) for usual, *_ in found]
        if max(likenesses, default=0) <= 0:
            found.append([fit])
        elif (likest := int(np.argmax(likenesses))) // BATCH == len(found) // BATCH:
            found[likest].append(fit)
    return sorted(map(_joined, found), key=lambda fit: -fit.bits_saved)


def _claims(codes: Int32s, background: Background) -> Iterator[Fit]:
    wall, places = codes[0], np.arange(len(codes), dtype=np.int32)
    seeds, failed = None, Explored()
    while background.n_tokens >= MIN_COUNT * MIN_STEPS:
        fit = None
        if seeds and background.n_tokens > _STALE_SHARE * seeds.n_tokens:
            fit = _best_next(background, codes, seeds, failed)
        if not fit:
            is_token = codes != wall
            is_kept = np.append(True, is_token[1:] | is_token[:-1])
            codes, places = codes[is_kept], places[is_kept]
            seeds = Seeds(codes, background)
            fit = _best_next(background, codes, seeds, failed)
        if not fit:
            return
        yield fit._replace(starts=places[fit.starts], stops=places[fit.stops - 1] + 1)
        codes[each_position(fit.starts, fit.stops)] = wall
        background = Background(codes)


def _best_next(background: Background, codes: Int32s, seeds: Seeds, failed: Explored) -> Fit | None:
    paying, n_failures = Explored(), 0
    untried = (s for s in seeds.ranked() if s.word not in paying and s.word not in failed)
    candidates: list[Fit] = []
    while True:
        while len(candidates) < _N_GROWN and n_failures < _MAX_FAILURES:
            if not (seed := next(untried, None)):
                break
            fit = seeds.grown(seed, background)
            if fit.pays:
                paying.add(seed.word, fit.steps)
                candidates.append(fit)
            else:  # its steps may hold a routine that a commoner seed will show
                failed.add(seed.word)
                n_failures += 1
        if not candidates:
            return None
        candidates.sort(key=lambda fit: fit.bits_saved)
        rough = candidates.pop()
        if (fit := settled(background, codes, rough)).pays:
            return fit
        failed.add(rough.steps, fit.steps)
        n_failures += 1


def _likeness(background: Background, usual: Fit, other: Fit) -> float:
    """Above 0 if `other` is a variant: the bits that it would save as an occurrence of `usual`.

    Here a step that has moved is one slip however far it went, which an alignment cannot see.
    """
    steps, tokens = np.array(usual.steps, np.int32), np.array(other.steps, np.int32)
    whole = np.array([0, len(tokens)], np.int32)
    _, kinds, at, positions = find_slips(tokens, steps, whole[:1], whole[1:]).T
    extras = Counter(tokens[positions[kinds == EXTRA]].tolist())
    moved = extras & Counter(steps[at[kinds == MISSING]].tolist())
    n_slips = len(kinds) - moved.total()
    # Two orders of the same steps are two routines only if both are common.
    is_rare = other.n_expected <= usual.n_expected / 2
    distance = n_slips - is_rare * (moved.total() + np.count_nonzero(kinds == SWAPPED)) / 2
    if other.n_expected > usual.n_expected or distance > _MAX_DISTANCE * max(
        len(steps), len(tokens)
    ):
        return 0
    savings = background.step_bits(other.steps) - MATCH_BITS
    foreign = [other.steps.index(token) for token in (extras - moved).elements()]
    return float(savings.sum() - savings[foreign].sum()) - n_slips * SLIP_BITS


def _joined(fits: list[Fit]) -> Fit:
    # No occurrences overlap, so their starts and their stops sort alike.
    starts = np.sort(np.concatenate([fit.starts for fit in fits]))
    stops = np.sort(np.concatenate([fit.stops for fit in fits]))
    return Fit(fits[0].steps, starts, stops, len(starts), sum(fit.bits_saved for fit in fits))
