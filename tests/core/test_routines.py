import pickle
import random
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import oracles
import pytest
from core.planting import performed, planted, random_routine, without_routines
from core.real_data import birdsong, process_log, system_log
from core.strategies import corpora
from hypothesis import given

import grammar

LOGIN = ("login", "auth", "fetch", "render", "logout")
LABS = {"Leucocytes", "CRP", "LacticAcid"}


def steps_of(sequences):
    return [routine.steps for routine in grammar.induce_many(sequences).routines()]


def amid_letters(rng, tokens):
    before, after = (rng.choices("abcdefghijklmnop", k=rng.randrange(12)) for _ in range(2))
    return [*before, *tokens, *after]


def assert_sound(routines, sequences):
    """What holds for the routines of any input."""
    claimed = Counter()
    for routine in routines:
        rows, ways = routine.occurrences().tolist(), Counter()
        assert rows == sorted(rows)
        assert (routine.count, routine.support) == (len(rows), len({row[0] for row in rows}))
        assert min(routine.count, len(routine.steps)) >= 3
        for sequence, start, stop, edits in rows:
            assert 0 <= start < stop <= len(sequences[sequence])
            way = tuple(token for token, _ in groupby(sequences[sequence][start:stop]))
            assert edits == oracles.fewest_slips(way, routine.steps)
            ways[way] += 1
            claimed.update((sequence, at) for at in range(start, stop))
        assert routine.variants(len(rows)) == ways.most_common()
        assert routine.variants() == ways.most_common(5)
    assert set(claimed.values()) <= {1}
    saved = [routine.bits_saved for routine in routines]
    assert [*saved, 0] == sorted([*saved, 0], reverse=True)


@given(corpora())
def test_any_input_has_sound_routines(texts):
    sequences = texts * 3
    assert_sound(grammar.induce_many(sequences).routines(), sequences)


@pytest.mark.parametrize("n_steps", [6, 10, 20])
@pytest.mark.parametrize("slip_rate", [0.1, 0.3])
def test_planted_routines_are_recovered_whole_and_alone(n_steps, slip_rate):
    n_recovered = 0
    for seed in range(4):
        routines, tokens = planted(seed, n_steps, slip_rate)
        found = steps_of([tokens])
        assert set(found) <= set(routines)
        n_recovered += len(found)
    assert n_recovered >= 19


@pytest.mark.parametrize(
    "shape",
    [{"n_random": 0}, {"n_kinds": 8}, {"n_kinds": 3_000}, {"n_random": 1_000_000}],
    ids=["back to back", "few kinds", "many kinds", "rare"],
)
def test_so_they_are_in_input_of_other_shapes(shape):
    routines, tokens = planted(0, 12, 0.2, **shape)
    assert sorted(steps_of([tokens])) == sorted(routines)


def test_a_seed_that_fails_hides_no_routine_that_it_grew_into():
    for seed in range(20):
        routines, tokens = planted(seed, 6, 0.1, n_kinds=50)
        assert sorted(steps_of([tokens])) == sorted(routines)


def test_independent_tokens_and_held_buttons_have_none():
    assert sum(bool(steps_of(without_routines(seed))) for seed in range(200)) <= 2


def test_favourite_tokens_are_no_routine():
    def two_players(seed):
        rng = np.random.default_rng(seed)
        return [rng.choice(8, 5_000, p=shares) for shares in rng.dirichlet(np.full(8, 0.3), 2)]

    assert sum(bool(steps_of(two_players(seed))) for seed in range(10)) <= 1


@pytest.mark.parametrize("steps", [LOGIN, LOGIN[:3], LOGIN[:2]])
def test_what_every_sequence_has_is_found_with_nothing_added(steps):
    rng = random.Random(0)
    routines = grammar.induce_many([amid_letters(rng, steps) for _ in range(500)]).routines()
    assert [(r.steps, r.count, r.support) for r in routines] == [(steps, 500, 500)] * (
        len(steps) > 2
    )


def test_each_kind_of_slip_is_one_edit_and_a_held_step_none():
    ways = {"ABCDEFG": 0, "AAABCDDEFGG": 0, "ABCEFG": 1, "ABCxDEFG": 1, "ABDCEFG": 1, "ABCxEFG": 2}
    rng = random.Random(0)
    sequences = [*ways, "", *("".join(amid_letters(rng, "ABCDEFG")) for _ in range(60))]
    (routine,) = grammar.induce_many(sequences).routines()
    assert routine.steps == tuple("ABCDEFG")
    assert routine.occurrences()[:6].tolist() == [
        [index, 0, len(way), edits] for index, (way, edits) in enumerate(ways.items())
    ]
    assert routine.variants(1) == [(routine.steps, 62)]


def test_steps_that_are_held_make_the_same_routines():
    routines, tokens = planted(0, 8, 0.1, n_random=5_000)
    held = np.repeat(tokens, np.random.default_rng(0).geometric(0.2, len(tokens)))
    assert sorted(steps_of([held])) == sorted(routines)


def test_a_loop_is_one_routine_however_often_it_goes_round():
    (routine,) = grammar.induce("abcde" * 400).routines()
    assert "".join(routine.steps) in "abcde" * 2
    assert (len(routine.steps), routine.count >= 399) == (5, True)


@pytest.mark.parametrize(
    ("before", "loop", "rounds", "after"),
    [
        ("", "orc", (500, 500), ""),
        ("", "orc", (2, 2), ""),
        ("", "orc", (1, 20), ""),
        ("", "abcd", (20, 20), ""),
        ("S", "orc", (8, 8), "E"),
        ("S", "orc", (1, 20), "E"),
    ],
)
def test_each_round_of_a_bare_loop_is_an_occurrence(before, loop, rounds, after):
    rng = random.Random(0)
    counts = [rng.randint(*rounds) for _ in range(2_000 // rounds[1])]
    found = grammar.induce_many([before + loop * n + after for n in counts]).routines()
    assert [("".join(r.steps), r.count) for r in found] == [(loop, sum(counts))]


@pytest.mark.parametrize(
    ("parts", "most"),
    [("S ta TC", 2), ("S ta TC", 6), ("S ta TC", 40), ("ABCD xyz EFGH", 4), ("AB xy CD pq E", 5)],
)
def test_a_routine_has_one_round_of_each_loop_inside_it(parts, most):
    """Every second part is a loop."""
    rng, parts = random.Random(0), parts.split()
    sequences = [
        "".join(part * (rng.randint(1, most) if i % 2 else 1) for i, part in enumerate(parts))
        for _ in range(100)
    ]
    (routine,) = grammar.induce_many(sequences).routines()
    assert "".join(routine.steps) == "".join(parts)
    assert routine.occurrences()[:, :3].tolist() == [
        [i, 0, len(s)] for i, s in enumerate(sequences)
    ]
    assert_sound([routine], sequences)


def test_steps_that_always_come_twice_stay_in_their_routine():
    rng, steps = random.Random(0), tuple("ABCxyxyDEF")
    sequences = [amid_letters(rng, [s for s in steps if rng.random() > 0.05]) for _ in range(200)]
    assert steps_of(sequences) == [steps]


def test_a_routine_that_seldom_slips_shows_among_four_kinds_of_token():
    inputs = (planted(seed, 10, 0.1, n_kinds=4) for seed in range(4))
    assert sum(len(set(steps_of([tokens])) & set(routines)) for routines, tokens in inputs) >= 12


def test_a_rarer_order_of_the_steps_is_a_variant_and_a_common_one_a_routine():
    usual, other = "ABCDEFG", "AEFGBCD"
    for n_others, expected in [(20, {usual: 120}), (90, {usual: 100, other: 90})]:
        found = grammar.induce_many([usual] * 100 + [other] * n_others).routines()
        assert {"".join(routine.steps): routine.count for routine in found} == expected


def test_a_repeat_of_over_64_steps_comes_in_parts():
    rng = np.random.default_rng(0)
    steps = random_routine(rng, 100, 1_000)
    found = steps_of([performed(rng, steps, 0.05, 1_000) for _ in range(30)])
    assert (len(found[0]), sum(map(len, found))) == (64, 100)


def test_asking_for_more_changes_none():
    _, tokens = planted(0, 8, 0.2, n_routines=14, n_random=5_000)
    g = grammar.induce(tokens)
    many = g.routines(100)
    assert (len(many), len(g.routines()), g.routines(0)) == (14, 10, [])
    assert set(g.routines()) < set(many)
    assert grammar.induce(tokens).routines(3) == g.routines()[:3]
    assert_sound(many, [tokens.tolist()])


def test_they_depend_on_the_input_alone(tmp_path):
    _, tokens = planted(0, 8, 0.2, n_random=2_000)
    g = grammar.induce(tokens)
    g.routines()[0].occurrences()[:] = 0
    g.save(tmp_path / "g.json")
    for other in (
        grammar.load(tmp_path / "g.json"),
        pickle.loads(pickle.dumps(g)),
        grammar.induce(tokens, max_rules=0),
    ):
        assert other.routines() == g.routines() == pickle.loads(pickle.dumps(g.routines()))
    assert g.routines()[0] != g.routines()[1]


@pytest.mark.parametrize("name", ["version-1.json", "source-2.json"])
def test_a_grammar_that_a_release_saved_has_those_of_its_input(name):
    g = grammar.load(Path(__file__).parents[1] / "storage" / name)
    sequences = [g.expand(index) for index in range(len(g.starts))]
    assert g.routines() == grammar.induce_many(sequences).routines() != []


@pytest.mark.parametrize("sequences", [[], [""], ["a" * 99], ["ab" * 99], ["a", "b"] * 9])
def test_too_little_has_none(sequences):
    assert steps_of(sequences) == []


@pytest.mark.parametrize(("n", "error"), [(-1, ValueError), (2.5, TypeError)])
def test_a_bad_number_is_refused(n, error):
    g = grammar.induce("abcde" * 40)
    for call in g.routines, g.routines()[0].variants:
        with pytest.raises(error, match="n must"):
            call(n)


@pytest.mark.parametrize("seed", range(3))
def test_the_process_log_leads_with_admission_in_any_order_of_its_cases(seed):
    cases = process_log()
    if seed:
        random.Random(seed).shuffle(cases)
    first, *others = routines = grammar.induce_many(cases).routines()
    assert first.steps[:3] == ("ER Registration", "ER Triage", "ER Sepsis Triage")
    assert set(first.steps[3:6]) == LABS
    assert first.steps[6:9] == ("IV Liquid", "IV Antibiotics", "Admission NC")
    assert first.support >= 500
    assert all(len(set(other.steps) ^ set(first.steps)) >= 2 for other in others[:4])
    assert_sound(routines, cases)


def test_the_system_log_leads_with_what_nearly_every_session_does():
    sessions = system_log("normal")
    assert grammar.induce_many(sessions).routines()[0].support > 0.8 * len(sessions)


@pytest.mark.parametrize("read", [birdsong, lambda: system_log("normal")])
def test_four_routines_cover_most_of_a_real_log(read):
    sequences = read()
    rows = np.vstack([r.occurrences() for r in grammar.induce_many(sequences).routines(4)])
    assert (rows[:, 2] - rows[:, 1]).sum() > 0.9 * sum(map(len, sequences))
