import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.strategies import texts
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from shared_data import shared_file

import grammar
from grammar.measuring.significance import p_values

COLUMNS = ["id", "pattern", "length", "count", "support", "bits_saved", "evidence"]
VISITS = ["abc", "abd", "abc", "cd"]


def scipys_p(having, sizes):
    if len(sizes) == 1 or sum(having) in (0, sum(sizes)):
        return 1
    table = [having, np.subtract(sizes, having)]
    return (stats.fisher_exact if len(sizes) == 2 else stats.chi2_contingency)(table).pvalue


def holm(p):
    ranked = sorted(p)
    return [
        min(1, max((len(p) - rank) * q for rank, q in enumerate(ranked) if q <= own)) for own in p
    ]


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
def test_labels_are_counted_and_tested(labelled):
    labels = [label for _, label in labelled]
    table = grammar.induce_many([text for text, _ in labelled]).table(labels)
    groups = {key: [text for text, label in labelled if label == key] for key in labels}
    assert list(table) == [*COLUMNS, *(f"support_{key}" for key in groups), "p_value"]
    p = []
    for rule, pattern in enumerate(table["pattern"]):
        having = [sum("".join(pattern) in text for text in group) for group in groups.values()]
        assert [table[f"support_{key}"][rule] for key in groups] == having
        p.append(scipys_p(having, list(map(len, groups.values()))))
    assert table["p_value"].tolist() == pytest.approx(holm(p))


@pytest.mark.parametrize("n_groups", [2, 3, 4, 51])
@pytest.mark.parametrize("size", [6, 300, 200_000])
def test_the_tests_agree_with_scipy(n_groups, size):
    rng = np.random.default_rng(0)
    for sizes in rng.integers(1, size, n_groups), np.full(n_groups, size):
        shares = rng.random((20, 1)) + rng.normal(0, 2 / size**0.5, (20, n_groups))
        having = rng.binomial(sizes, shares.clip(0, 1))
        expected = [scipys_p(row, sizes) for row in having]
        assert p_values(having, sizes).tolist() == pytest.approx(expected, rel=1e-6, abs=1e-300)


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series, pl.Series, pa.array])
def test_labels_may_be_floats_in_any_container(container):
    table = grammar.induce_many(VISITS).table(container([1.0, 0.5, 1.0, 0.5]))
    assert (table["support_1.0"].tolist(), table["support_0.5"].tolist()) == ([2, 2], [1, 0])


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
    best = pd.DataFrame(g.table(episodes["reward"])).sort_values("p_value").iloc[0]
    assert best["pattern"] == ("get_reservation_details", "transfer_to_human_agents")
    assert (best["support_1.0"], best["support_0.0"]) == (23, 5)
    assert best["p_value"] == pytest.approx(98 * 5.1e-6, rel=0.01)


@pytest.mark.parametrize("label", ["reward", "trial"])
def test_shuffled_labels_seldom_differ(tool_calls, label):
    g, episodes = tool_calls
    rng = np.random.default_rng(0)
    shuffles = (rng.permutation(episodes[label]) for _ in range(200))
    assert sum(g.table(labels)["p_value"].min() < 0.05 for labels in shuffles) <= 10
