"""The kernels behind routines, against their slow twins."""

from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import oracles
import pytest
from core.planting import performed, random_routine
from core.strategies import corpora
from hypothesis import given, settings
from hypothesis import strategies as st

from grammar._core import words
from grammar._core.alignment import EXTRA, MAX_STEPS, MISSING, SWAPPED, Aligner, find_slips

WALL = 5


def array(codes):
    return np.array(codes, np.int32)


def walled(texts):
    codes = [WALL, *(code for text in texts for code in [*map("abcde".index, text), WALL])]
    return [code for code, _ in groupby(codes)]


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.integers(1, 7), st.integers(1, 12), st.integers(1, 20))
def test_the_alignment_saves_the_most_that_any_can(seed, n_steps, slip, entry):
    rng = np.random.default_rng(seed)
    steps, codes = list(random_routine(rng, n_steps, WALL)), [WALL]
    for _ in range(3):
        codes += rng.integers(0, WALL + 1, rng.integers(12)).tolist()
        codes += performed(rng, steps, 0.4, WALL + 1)
    codes.append(WALL)
    after, own = rng.integers(0, 6, (2, WALL + 1), np.int32)

    def saving(i):
        return after[codes[i - 1]] + own[codes[i]] - 1

    aligner = Aligner(after, own, 1, slip)
    aligner.align(array(codes), array(steps[::-1]), 1)  # one call leaves nothing for the next
    starts, stops, saved = aligner.align(array(codes), array(steps), entry)
    spans = list(zip(starts.tolist(), stops.tolist(), strict=True))
    assert saved - entry * len(spans) == oracles.most_saved(codes, steps, saving, slip, entry)
    assert saved == sum(oracles.occurrence_saving(codes, *s, steps, saving, slip) for s in spans)
    assert all(stop <= start for (_, stop), (start, _) in pairwise(spans))
    assert all(WALL not in codes[start:stop] for start, stop in spans)
    assert all({codes[start], codes[stop - 1]} <= set(steps) for start, stop in spans)


def test_the_longest_routine_is_aligned_and_a_longer_one_refused():
    costs, steps = np.full(MAX_STEPS + 2, 5, np.int32), np.arange(MAX_STEPS + 1, dtype=np.int32)
    codes = array([MAX_STEPS + 1, *steps[:-3], steps[-2], steps[-3], MAX_STEPS + 1])
    aligner = Aligner(costs, costs, 1, 4)
    starts, stops, saved = aligner.align(codes, steps[:-1], 3)
    assert (list(starts), list(stops), saved) == ([1], [MAX_STEPS + 1], 9 * MAX_STEPS - 4)
    with pytest.raises(ValueError, match="1 to 64 steps"):
        aligner.align(codes, steps, 3)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=8), st.lists(st.integers(0, 4), max_size=9))
def test_the_slips_are_the_fewest_that_make_the_occurrence(steps, tokens):
    codes = [WALL, *tokens, WALL]
    rows = find_slips(array(codes), array(steps), array([1, 1]), array([len(codes) - 1] * 2))
    n_slips = oracles.fewest_slips(tuple(tokens), tuple(steps))
    assert rows[:, 0].tolist() == [0] * n_slips + [1] * n_slips
    made, done = [], 0
    for _, kind, step, position in rows[n_slips:].tolist():
        made += steps[done:step]
        assert position == 1 + len(made)
        made += {MISSING: [], EXTRA: [codes[position]], SWAPPED: steps[step : step + 2][::-1]}[kind]
        done = step + {MISSING: 1, EXTRA: 0, SWAPPED: 2}[kind]
    assert made + steps[done:] == tokens


@given(corpora(), st.integers(0, 2**32))
def test_frequent_words_are_the_oracles(texts, seed):
    codes = walled(texts)
    after, own = np.random.default_rng(seed).uniform(0, 2, (2, WALL + 1))
    places = array([i for i, code in enumerate(codes) if code != WALL])
    rows, evidence = words.frequent_words(array(codes), places, after, own, len(places), 2, 3, 6)
    expected = oracles.frequent_words(codes, after, own, 2, 3, 6)
    assert len(rows) == len(expected)
    for (first, count, length), bits in zip(rows.tolist(), evidence.tolist(), strict=True):
        starts, exact_bits = expected[tuple(codes[places[first] :][:length])]
        assert (sorted(places[first : first + count]), bits) == (starts, int(exact_bits))


@given(corpora())
def test_tokens_are_counted_by_what_follows(texts):
    codes = walled(texts)
    counts = Counter((code, later == WALL) for code, later in pairwise(codes))
    assert words.count_tokens(array(codes)).tolist() == [
        [counts[code, is_last] for code in range(WALL + 1)] for is_last in (False, True)
    ]


@given(corpora())
def test_a_shuffle_keeps_each_sequences_tokens_and_makes_no_run(texts):
    def contents(codes):
        return [sorted(some) for _, some in groupby(codes, WALL.__eq__)]

    codes = walled(texts)
    mixed = words.shuffled(array(codes), 3, 2).tolist()
    assert contents(mixed) == contents(codes)
    assert all(left != right for left, right in pairwise(mixed))


def test_a_shuffle_gives_every_order_alike():
    mixed = words.shuffled(array(walled(["abc"] * 6_000)), 3, 3)
    counts = Counter(map(bytes, mixed[1:].reshape(-1, 4)))
    assert list(counts.values()) == pytest.approx([1_000] * 6, rel=0.1)
