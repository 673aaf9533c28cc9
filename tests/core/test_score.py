import copy
import itertools
import random

import numpy as np
import oracles
import pytest
from core.real_data import birdsong, process_log, split, system_log
from core.strategies import METHODS, texts
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import shared_file

import grammar
from grammar._core.alarms import find_faults
from grammar._core.bodies import without_rules

short_corpora = st.lists(texts(max_pieces=3), max_size=4)


def assert_as_the_oracle(scores, index, token_bits):
    assert scores.token_bits[index].tolist() == pytest.approx(token_bits)
    assert scores.bits[index] == pytest.approx(sum(token_bits))
    assert 0 <= scores.surprise[index] < np.inf
    assert 0 <= scores.position[index] < len(token_bits)


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=12), max_size=3), st.integers(0))
def test_faults_are_the_oracles(sequences, seed):
    rng = np.random.default_rng(seed)
    coded = without_rules(4, [np.array(steps, np.int32) for steps in sequences])
    costs, rarities = rng.exponential(3, len(coded.symbols)), rng.exponential(3, 4)
    is_strange = rng.random(4) < 0.3
    excesses, means, places = find_faults(coded, costs, rarities, is_strange, 2.5)
    for i, steps in enumerate(sequences):
        own = costs[coded.offsets[i] : coded.offsets[i + 1]]
        excess, mean, blamed = oracles.faults(steps, own, rarities, is_strange, 2.5)
        assert (excesses[i], means[i]) == pytest.approx((excess, mean))
        assert places[i] in blamed


@given(short_corpora, st.lists(st.text("abcxy", max_size=12), max_size=3), st.sampled_from(METHODS))
def test_new_sequences_score_as_the_oracle_says(sequences, others, method):
    g = grammar.induce_many(sequences, method=method)
    new = [*others, *sequences[:1]]
    scores = g.score(new)
    assert len(scores.bits) == len(new)
    for index, sequence in enumerate(new):
        assert_as_the_oracle(scores, index, oracles.token_bits(g, sequences, sequence))


@given(short_corpora, st.sampled_from(METHODS))
def test_own_sequences_score_as_if_not_learned_from(sequences, method):
    g = grammar.induce_many(sequences, method=method)
    scores = g.score()
    for index, sequence in enumerate(sequences):
        others = sequences[:index] + sequences[index + 1 :]
        assert_as_the_oracle(scores, index, oracles.token_bits(g, others, sequence))


@given(short_corpora, st.text("abcx", max_size=40), st.sampled_from(METHODS))
def test_predictions_are_the_oracles_likeliest_first(sequences, prefix, method):
    g = grammar.induce_many(sequences, method=method)
    predicted = g.predict(prefix)
    costs = {t: oracles.token_bits(g, sequences, prefix + t)[-2] for t in set("".join(sequences))}
    assert predicted == pytest.approx({token: 2**-cost for token, cost in costs.items()})
    assert list(predicted.values()) == sorted(predicted.values(), reverse=True)
    assert sum(predicted.values()) < 1


def test_a_prediction_reads_the_longest_context_and_no_more():
    stem = list(range(100, 131))
    g = grammar.induce_many([[first, *stem, first + 2, 9] for first in (0, 1)] * 20)
    for first in (0, 1):
        prefix = [5, first, *stem]
        for spelt in (prefix, np.array(prefix), iter(prefix), [["unhashable"], *prefix]):
            assert g.predict(spelt)[first + 2] > 0.9
    assert g.predict(range(10**15)) == g.predict([-1])


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        ("open", r"predict\(\[token\]\)"),
        (3, "iterable, not int"),
        ({"open"}, "no order"),
        ({"open": 1}, "is a mapping"),
        ([["open"]], "must be hashable"),
        (np.eye(2), "2 dimensions"),
        (None, "iterable, not NoneType"),
    ],
)
def test_a_prefix_must_be_one_sequence_of_tokens(prefix, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        grammar.induce(["open", "close"] * 5).predict(prefix)


def test_where_sequences_have_one_length_loops_are_shorter_contexts():
    sequences = ["a" * 24, "ab" * 12, "abcdefghijkl" * 2] * 2
    g = grammar.induce_many(sequences, method="repair")
    for index, sequence in enumerate(sequences[:3]):
        assert_as_the_oracle(g.score(sequences), index, oracles.token_bits(g, sequences, sequence))


def test_contexts_longer_than_the_limit_are_cut():
    sequences = ["a" * 40 + "b", "a" * 40 + "b", "a" * 35 + "c"]
    g = grammar.induce_many(sequences, method="repair")
    assert max(rule.length for rule in g.rules) > 32
    assert_as_the_oracle(g.score(["a" * 45]), 0, oracles.token_bits(g, sequences, "a" * 45))


EVERY_SEQUENCE = ["".join(s) for n in range(6) for s in itertools.product("abxy", repeat=n)]


@settings(max_examples=20)
@given(st.lists(st.text("ab", max_size=8), max_size=8))
def test_the_code_is_proper(sequences):
    assert np.exp2(-grammar.induce_many(sequences).score(EVERY_SEQUENCE).bits).sum() <= 1


def test_the_code_wastes_little():
    g = grammar.induce_many(["abab", "ab", "abba", ""] * 50)
    assert 0.95 < np.exp2(-g.score(EVERY_SEQUENCE).bits).sum() <= 1


def session(rng, n_steps):
    return "<" + "".join(rng.choices(["abcd", "efg", "hbij"], k=n_steps)) + ">"


@pytest.fixture(scope="module")
def sessions():
    rng = random.Random(0)
    return grammar.induce_many([session(rng, rng.randrange(1, 12)) for _ in range(500)], mdl=True)


@pytest.mark.parametrize(
    ("faulty", "position"),
    [
        ("<efgabjcdefg>", 6),
        ("<efgab?cdefg>", 6),
        ("<efgacbdefg>", 5),
        ("<efgabdefg>", 6),
        ("<efgabijefg>", 6),
        ("<efgabc", 7),
        ("", 0),
    ],
    ids=["inserted", "unknown", "swapped", "dropped", "known pairs only", "cut short", "empty"],
)
def test_a_fault_is_found_and_placed(sessions, faulty, position):
    scores = sessions.score([faulty, "<efgabcdefg>"])
    assert scores.position[0] == position
    assert scores.surprise[0] > 2 * scores.surprise[1]


def test_length_alone_is_no_surprise_and_hides_no_fault(sessions):
    rng = random.Random(1)
    normal = [session(rng, n_steps) for n_steps in [5] * 30 + [1000] * 30]
    short, long = sessions.score(normal).surprise.reshape(2, 30)
    assert long.mean() <= short.mean()
    faulty = sessions.score([normal[-1][:2000] + ">" + normal[-1][2000:]])
    assert faulty.position[0] in (2000, 2001)
    assert faulty.surprise[0] > max(short.max(), long.max())


@pytest.mark.parametrize("n_kinds", [2, 18, 200])
def test_what_is_overfitted_to_noise_adds_up_to_no_alarm(n_kinds):
    rng = np.random.default_rng(0)
    g = grammar.induce_many(rng.integers(0, n_kinds, (50, 100)))
    assert g.score(rng.integers(0, n_kinds, (10, 10_000))).surprise.max() < 2


def random_chain(rng, n_kinds):
    """A function that draws sequences from one first-order chain."""
    thresholds = rng.dirichlet(np.full(n_kinds, 0.5), n_kinds).cumsum(axis=1)[:, :-1]

    def draw(n, length):
        columns = [rng.integers(0, n_kinds, n)]
        while len(columns) < length:
            columns.append((rng.random((n, 1)) > thresholds[columns[-1]]).sum(axis=1))
        return np.column_stack(columns)

    return draw


@pytest.mark.parametrize("n_kinds", [4, 10, 30])
def test_one_normal_sequence_in_a_hundred_reaches_2_at_any_length(n_kinds):
    rng, shares = np.random.default_rng(0), []
    for _ in range(3):
        draw = random_chain(rng, n_kinds)
        g = grammar.induce_many(draw(1000, 30))
        shares.append([np.mean(g.score(draw(1000, n)).surprise >= 2) for n in (30, 300)])
    assert all(0.003 <= share <= 0.03 for share in np.mean(shares, axis=0))


@pytest.mark.parametrize("loop", [[0], [0, 1], [0, 1, 2]], ids=str)
def test_a_loop_is_not_blamed_for_outlasting_sequences_that_were_all_cut_short(loop):
    rng = np.random.default_rng(0)
    nexts = np.array([*loop[1:], *[0] * (5 - len(loop))])

    def draw(length):
        columns = [rng.integers(0, 4, 1000)]
        while len(columns) < length:
            is_looping = rng.random(1000) < 0.88
            columns.append(np.where(is_looping, nexts[columns[-1]], rng.integers(0, 4, 1000)))
        return np.column_stack(columns)

    assert np.mean(grammar.induce_many(draw(30)).score(draw(300)).surprise >= 2) <= 0.03


def test_the_other_levels_are_calibrated_too():
    draw = random_chain(np.random.default_rng(0), 10)
    surprise = grammar.induce_many(draw(2000, 30)).score(draw(4000, 30)).surprise
    for share in 0.9, 0.5, 0.1:
        assert np.mean(surprise >= -np.log10(share)) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("read", [process_log, birdsong, lambda: system_log("normal")])
def test_one_real_sequence_in_a_hundred_reaches_2(read):
    sequences, surprises = read(), []
    for fold in range(5):
        g = grammar.induce_many([s for index, s in enumerate(sequences) if index % 5 != fold])
        surprises += g.score(sequences[fold::5]).surprise.tolist()
    assert 0.003 <= np.mean(np.array(surprises) >= 2) <= 0.03


def test_a_fault_that_is_spread_thin_raises_an_alarm():
    rng = np.random.default_rng(0)
    usual, drifted = [0.4, 0.3, 0.2, 0.1], [0.3, 0.3, 0.2, 0.2]
    g = grammar.induce_many(rng.choice(4, (300, 400), p=usual), mdl=True)
    assert np.mean(g.score(rng.choice(4, (50, 400), p=drifted)).surprise >= 2) > 0.9


def test_surprise_goes_on_rising_past_the_oddest_sequence_learned_from(sessions):
    surprise = sessions.score(["<efg" + "?" * n + ">" for n in (1, 3, 10, 1000)]).surprise
    assert (np.diff([sessions.score().surprise.max(), *surprise, np.inf]) > 0).all()


@pytest.mark.parametrize("others", [[], ["a title"]])
def test_one_long_sequence_is_enough_to_learn_from(others):
    text = shared_file("canterbury/alice29.txt").read_text()
    g, clean = grammar.induce_many([text[:120_000], *others]), text[120_000:140_000]
    garbage = "".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=40))
    scores = g.score([clean, clean[:50], clean[:10_000] + garbage + clean[10_000:]])
    assert scores.surprise[:2].max() < 2 < 3 < scores.surprise[2]
    assert 10_000 <= scores.position[2] < 10_040
    assert g.score().surprise[0] < 2


def test_a_lone_sequence_has_no_surprise_of_its_own():
    assert grammar.induce("ab" * 500 + "?!").score().surprise.tolist() == [0]


@pytest.mark.parametrize("n_copies", [3, 5, 10])
@pytest.mark.parametrize("stranger", ["XYZW", "XYZWQRTUV" * 2])
def test_copies_of_a_strange_sequence_do_not_excuse_each_other(n_copies, stranger):
    surprise = grammar.induce_many(birdsong() + [stranger] * n_copies).score().surprise
    assert (surprise > surprise[-1]).sum() <= 5


def test_scoring_changes_nothing(sessions):
    def both():
        return [vars(sessions.score(["<efg>"])), vars(sessions.score())]

    before = copy.deepcopy(both())
    for scores in both():
        for array in scores["bits"], scores["surprise"], scores["position"], *scores["token_bits"]:
            array[:] = -1
    np.testing.assert_equal(both(), before)


@pytest.mark.parametrize("one_sequence", ["open", ["open", "close"], [1, 2]])
def test_one_sequence_is_not_taken_for_many(one_sequence):
    with pytest.raises(TypeError, match=r"score\(\[sequence\]\)"):
        grammar.induce(["open", "close", 1]).score(one_sequence)


def bits_a_token(g, sequences):
    return g.score(sequences).bits.sum() / sum(map(len, sequences))


@pytest.mark.parametrize("search", [{}, {"mdl": True}, {"method": "repair"}], ids=str)
def test_the_system_log(search):
    learned, held_out = split(system_log("normal"))
    g = grammar.induce_many(learned, **search)
    assert bits_a_token(g, held_out) <= 0.43
    threshold = np.quantile(g.score(held_out).surprise, 0.99, method="higher")
    assert (g.score(system_log("abnormal")).surprise > threshold).mean() >= 0.99


@pytest.mark.parametrize("read", [process_log, birdsong])
def test_rules_predict_other_data_better_than_the_last_token_does(read):
    learned, held_out = split(read())
    bigram = grammar.induce_many(learned, max_rules=0)
    assert bits_a_token(grammar.induce_many(learned), held_out) < 0.9 * bits_a_token(
        bigram, held_out
    )


@pytest.mark.parametrize("mdl", [False, True])
@pytest.mark.parametrize("twin", ["xyz", "xyxyxyxy", "abcdefgh"])
@pytest.mark.parametrize("step", ["CRP", "Leucocytes"])
def test_what_makes_its_own_rules_is_still_surprising(mdl, twin, step):
    cases = process_log()
    stuck = cases[0][:5] + [step] * 100 + cases[0][5:]
    scores = grammar.induce_many([twin, twin, stuck, *cases], mdl=mdl).score()
    assert {0, 1, 2} <= set(np.argsort(-scores.surprise)[:5])
    assert 5 <= scores.position[2] <= 105


@pytest.mark.parametrize("mdl", [False, True])
def test_two_short_cases_of_strange_tokens_are_among_the_most_surprising(mdl):
    surprise = (
        grammar.induce_many([*process_log(), ["x", "y"], ["x", "y"]], mdl=mdl).score().surprise
    )
    assert (surprise >= surprise[-2:].min()).sum() <= 5


@pytest.mark.parametrize(("learned", "new"), [("abab", b"ab"), (b"abab", "ab")])
def test_text_and_bytes_are_not_mixed_up(learned, new):
    g = grammar.induce(learned)
    for call in g.score, g.tokenizer().encode_many:
        with pytest.raises(TypeError, match="encode or decode them"):
            call([new])


@pytest.mark.parametrize(("n_learned", "least_caught"), [(2, 0.85), (3, 1), (5, 1)])
def test_a_few_sequences_raise_few_false_alarms_and_still_a_true_one(n_learned, least_caught):
    rng, shares, caught = np.random.default_rng(0), [], []

    def normal(n):
        return [rng.integers(0, 6, rng.integers(10, 40)).tolist() for _ in range(n)]

    for _ in range(40):
        g = grammar.induce_many(normal(n_learned))
        shares.append((g.score(normal(100)).surprise >= 2).mean())
        caught.append(g.score([[0, 1, *range(10, 20), 2]]).surprise[0] > 2)
    assert np.mean(shares) <= 0.03
    assert np.mean(caught) >= least_caught


def test_a_thousand_sequences_do_not_vouch_for_odds_of_a_million():
    def orders(count, rng):
        browsing = (rng.integers(4, size=rng.integers(1, 7)).tolist() for _ in range(count))
        return [[*steps, 4, *[5] * (rng.random() < 0.9), 6, 7, 8] for steps in browsing]

    fresh = np.concatenate(
        [
            grammar.induce_many(orders(1_000, rng), mdl=True).score(orders(10_000, rng)).surprise
            for rng in map(np.random.default_rng, range(5))
        ]
    )
    assert 0.003 < np.mean(fresh >= 2) < 0.03
    assert np.mean(fresh >= 4) <= 3e-4
    assert fresh.max() < 6
