import json
import pickle
from collections import Counter

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.real_data import process_log
from core.strategies import texts
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from shared_data import shared_file

import grammar
from grammar._core.tails import upper_tails

COLUMNS = ["id", "pattern", "length", "count", "support", "bits_saved", "evidence"]
VISITS = ["abc", "abd", "abc", "cd"]


@pytest.mark.parametrize("sequences", [VISITS, ["ab"], []])
def test_a_row_for_each_rule(sequences):
    g = grammar.induce_many(sequences)
    frame = pd.DataFrame(g.table())
    assert list(frame) == COLUMNS
    assert list(frame.itertuples(index=False)) == [
        (r.id, tuple(r.expand()), r.length, r.count, r.support, r.bits_saved, r.evidence)
        for r in g.rules
    ]


def test_changing_a_table_leaves_the_grammar_alone():
    g = grammar.induce_many(VISITS)
    g.table()["count"][:] = 0
    assert g.rules[0].count == 3


def test_a_data_frame_of_the_rules_names_table():
    with pytest.raises(AttributeError, match=r"g\.table\(\)"):
        pd.DataFrame(grammar.induce_many(VISITS).rules)


@given(st.lists(st.tuples(texts(max_pieces=3), st.sampled_from("wxyz")), max_size=12))
def test_labels_are_counted_for_each_rule_and_then_each_token(labelled):
    sequences, labels = [text for text, _ in labelled], [label for _, label in labelled]
    g = grammar.induce_many(sequences)
    frame = pd.DataFrame(g.table(labels))
    groups = {key: [text for text, label in labelled if label == key] for key in labels}
    supports = [f"support_{key}" for key in groups]
    assert list(frame) == [*COLUMNS, *supports, "effect", "commonest_in", "p_value"]
    tokens = Counter("".join(sequences))
    assert frame["id"].tolist() == [*range(len(g.rules)), *[-1] * len(tokens)]
    assert frame[["pattern", "length", "count"]][len(g.rules) :].to_numpy().tolist() == [
        [(token,), 1, count] for token, count in tokens.items()
    ]
    for row in frame.to_dict("records"):
        having = {k: sum("".join(row["pattern"]) in text for text in groups[k]) for k in groups}
        assert [row[title] for title in supports] == list(having.values())
        assert row["support"] == sum(having.values())
        gaps = {
            key: n / len(groups[key]) - (row["support"] - n) / (len(labels) - len(groups[key]))
            for key, n in having.items()
            if len(groups) > 1
        }
        assert row["effect"] == max(gaps.values(), default=0) == gaps.get(row["commonest_in"], 0)


@given(st.data(), st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1, max_size=3))
def test_tails_are_the_oracles(data, sizes):
    inside, outside = np.array([[data.draw(st.integers(0, n)) for n in pair] for pair in sizes]).T
    odds = np.array([data.draw(st.floats(1, 1e6)) for _ in sizes])
    (tail,) = upper_tails(inside[None], outside[None], *np.array(sizes).T, odds[None])
    assert tail == pytest.approx(oracles.upper_tail(inside, outside, sizes, odds), rel=1e-9)


@pytest.mark.parametrize("size", [300, 200_000])
def test_large_tails_agree_with_scipy(size):
    rng = np.random.default_rng(0)
    sizes = rng.integers(size // 2, size, (2, 1))
    shares = (rng.random((1, 20)) + rng.normal(0, 4 / size**0.5, (2, 20))).clip(0, 1)
    inside, outside = rng.binomial(sizes, shares)
    expected = stats.hypergeom.sf(inside - 1, sizes.sum(), inside + outside, sizes[0])
    tails = upper_tails(inside[:, None], outside[:, None], *sizes, np.ones((20, 1)))
    assert tails == pytest.approx(expected, rel=1e-6, abs=1e-290)


def test_a_p_is_fishers_times_the_tests_that_could_be_as_low():
    sequences = list("a" * 9 + "b" * 2 + "c" + "b" * 10 + "a" * 2)
    p = grammar.induce_many(sequences).table([0] * 12 + [1] * 12)["p_value"]
    fisher = stats.fisher_exact([[9, 3], [2, 10]], alternative="greater").pvalue
    assert p[[0, 2]] == pytest.approx([4 * fisher, 1])  # two sides of `a` and `b`, and none of `c`


def n_with_a_finding(g, labellings):
    return sum(g.table(labels)["p_value"].min() < 0.05 for labels in labellings)


@pytest.mark.parametrize("sizes", [(700, 200, 100), (100, 97, 3), (100, 99, 1), (8,) * 12], ids=str)
def test_shuffled_groups_of_any_size_seldom_differ(sizes):
    rng = np.random.default_rng(0)
    g = grammar.induce_many([rng.integers(0, 5, rng.integers(3, 12)) for _ in range(sum(sizes))])
    labels = np.repeat(range(len(sizes)), sizes)
    assert n_with_a_finding(g, (rng.permutation(labels) for _ in range(200))) <= 10


LENGTHS = {
    "apart": ((20, 21), (60, 61)),
    "close": ((20, 21), (22, 23)),
    "overlapping": ((10, 30), (25, 80)),
    "spread and fixed": ((2, 38), (60, 61)),
}


def short_then_long(rng, design, n):
    spans = LENGTHS[design]
    return [rng.integers(0, 6, rng.integers(*span)).tolist() for span in spans for _ in range(n)]


@pytest.mark.parametrize("design", LENGTHS)
def test_length_is_not_taken_for_content(design):
    rng, labels = np.random.default_rng(0), [0] * 100 + [1] * 100
    grammars = (grammar.induce_many(short_then_long(rng, design, 100)) for _ in range(20))
    assert sum(n_with_a_finding(g, [labels]) for g in grammars) <= 1


@pytest.mark.parametrize(
    ("n_opening", "n_closing", "lengths", "n"),
    [(10, 0, (20, 60), 100), (3, 0, (5, 20), 500), (0, 10, (20, 60), 100), (5, 5, (14, 40), 100)],
)
@pytest.mark.parametrize("slip_rate", [0, 0.1])
def test_nor_is_it_where_sequences_begin_or_end_alike(n_opening, n_closing, lengths, n, slip_rate):
    rng, labels = np.random.default_rng(0), [0] * n + [1] * n

    def sequences(length):
        tokens, places = rng.integers(0, 20, (n, length)), np.arange(-n_closing, n_opening)
        is_slip = rng.random((n, len(places))) < slip_rate
        tokens[:, places] = np.where(is_slip, tokens[:, places], 100 + places)
        return list(tokens)

    grammars = (grammar.induce_many([s for n in lengths for s in sequences(n)]) for _ in range(20))
    assert sum(n_with_a_finding(g, [labels]) for g in grammars) <= 1


@pytest.mark.parametrize("most_repeats", [1, 4])
def test_a_cause_that_ends_the_longer_sequences_leads(most_repeats):
    rng = np.random.default_rng(0)
    sequences = [["start", "login", *s] for s in short_then_long(rng, "apart", 50)]
    for failure in sequences[50:]:
        failure += ["timeout"] * rng.integers(1, most_repeats + 1)
    table = grammar.induce_many(sequences).table(["ok"] * 50 + ["fail"] * 50)
    assert table["pattern"][table["p_value"].argmin()] == ("timeout",)
    assert table["p_value"].min() < 1e-6


def test_labels_that_follow_the_length_of_real_cases_seldom_differ():
    cases, rng = process_log(), np.random.default_rng(0)
    chances = 1 / (1 + (13 / np.array([len(case) for case in cases])) ** 3)
    labellings = (rng.random(len(cases)) < chances for _ in range(20))
    assert n_with_a_finding(grammar.induce_many(cases), labellings) <= 1


def test_a_pattern_that_makes_its_sequences_longer_in_both_groups_does_not_differ():
    ok, failed = (["x" * n, "x" * n + "retry"] * 100 for n in (10, 15))
    table = grammar.induce_many(ok + failed).table([0] * 200 + [1] * 200)
    assert table["p_value"][table["pattern"].index(("y",))] == 1


@pytest.mark.parametrize("design", LENGTHS)
def test_a_cause_that_is_one_token_leads(design):
    rng = np.random.default_rng(0)
    sequences = short_then_long(rng, design, 50)
    for failure in sequences[50:]:
        failure.insert(rng.integers(len(failure)), "timeout")
    frame = pd.DataFrame(grammar.induce_many(sequences).table(["ok"] * 50 + ["fail"] * 50))
    best = frame.sort_values("p_value").iloc[0]
    assert (best["pattern"], best["effect"], best["commonest_in"]) == (("timeout",), 1, "fail")
    assert best["p_value"] < 1e-6


def test_a_series_of_labels_is_aligned_or_refused():
    labels = pd.Series([1, 0, 1, 1], list("pqrs"))
    g = grammar.induce_many(pd.Series(map(list, VISITS), list("pqrs")))
    for same in labels, labels[::-1], pd.concat([pd.Series({"other": 7}), labels]):
        np.testing.assert_equal(g.table(same), g.table([1, 0, 1, 1]))
    plain = grammar.induce_many(VISITS)
    shuffled = labels.reset_index(drop=True)[::-1]
    for h, other in (g, labels[1:]), (g, shuffled), (plain, labels), (plain, shuffled):
        with pytest.raises(ValueError, match=r"labels\.tolist\(\)"):
            h.table(other)


def test_a_stored_grammar_does_not_match_a_series_by_position(tmp_path):
    g = grammar.induce_many(pd.Series(map(list, VISITS), [3, 2, 1, 0]))
    labels = pd.Series([1, 0, 1, 1])
    g.save(tmp_path / "g.json")
    for stored in grammar.load(tmp_path / "g.json"), pickle.loads(pickle.dumps(g)):
        with pytest.raises(ValueError, match=r"no index.*labels\.tolist\(\)"):
            stored.table(labels)
        np.testing.assert_equal(stored.table([1, 1, 0, 1]), g.table(labels))


@pytest.mark.parametrize(
    "column", [pd.Series, pl.Series, pd.Categorical, np.array, lambda v: pd.Series(v).to_numpy()]
)
def test_a_column_of_events_is_not_mined_for_letters(column):
    message = "PacketResponder <*> for block <*> terminating after an exception in the mirror. " * 3
    for others in ["close", "open"], ["close", "read", "open"], [message] * 9:
        with pytest.raises(TypeError, match="looks like events, such as 'open'"):
            grammar.induce_many(column(["open", *others]))
    for sequences in ["GATTACA", "TACAT", "CAT"], ["GATTACAT" * 20] * 3 + ["ACGTT" * 4] * 2:
        assert grammar.induce_many(column(sequences)) == grammar.induce_many(sequences)


@pytest.mark.parametrize("column", [pd.Series, pl.Series])
def test_a_column_of_lists_may_repeat(column):
    assert grammar.induce_many(column([["open"]] * 2)) == grammar.induce_many([["open"]] * 2)


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series, pl.Series, pa.array])
def test_labels_may_be_floats_in_any_container(container):
    table = grammar.induce_many(VISITS).table(container([1.0, 0.5, 1.0, 0.5]))
    assert (table["support_1.0"][:2].tolist(), table["support_0.5"][:2].tolist()) == (
        [2, 2],
        [1, 0],
    )


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([1, 2, 3], "3 labels for 4 sequences"),
        ([1, None, 1, 1], "sequence 1 is missing"),
        (np.array([1, 1, np.nan, 1]), "sequence 2 is missing"),
        (pd.Series([1, 1, 1, None], dtype="Int64"), "sequence 3 is missing"),
        (pa.array(["a", None, "b", "b"]), "sequence 1 is missing"),
        ([1, "1", 1, 1], "written alike"),
        (np.zeros((4, 2)), "give a single value"),
        ("size", "not the one name"),
        ({0, 1, 2, 3}, "has no order"),
        (7, "not int"),
    ],
)
def test_bad_labels(labels, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        grammar.induce_many(VISITS).table(labels)


def test_too_many_labels():
    with pytest.raises(ValueError, match="1,001 different labels"):
        grammar.induce_many(["ab"] * 1001).table(range(1001))


@pytest.fixture(scope="module")
def tool_calls():
    lines = shared_file("tool-calls/tau_airline_gpt4o.jsonl").read_text().splitlines()
    episodes = pd.DataFrame(map(json.loads, lines))
    return grammar.induce_many(episodes["tools"]), episodes


def test_the_contrast_in_tool_calls(tool_calls):
    g, episodes = tool_calls
    best = pd.DataFrame(g.table(episodes["reward"])).sort_values("p_value")[:2]
    assert best[["pattern", "support_1.0", "support_0.0"]].to_numpy().tolist() == [
        [("transfer_to_human_agents",), 35, 13],
        [("get_reservation_details", "transfer_to_human_agents"), 23, 5],
    ]
    assert best["p_value"].max() < 0.05


@pytest.mark.parametrize("label", ["reward", "trial"])
def test_shuffled_labels_seldom_differ(tool_calls, label):
    g, episodes = tool_calls
    rng = np.random.default_rng(0)
    shuffles = (rng.permutation(episodes[label]) for _ in range(200))
    assert n_with_a_finding(g, shuffles) <= 10
