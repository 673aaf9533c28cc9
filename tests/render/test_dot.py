import json
import shutil
import subprocess

import pytest

import grammar

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not on PATH")


def drawn(g):
    """The text that Graphviz draws in each node, and its edges with their labels."""
    run = subprocess.run(["dot", "-Tjson"], input=g.to_dot().encode(), capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    graph = json.loads(run.stdout)
    nodes = graph.get("objects", [])
    texts = {
        node["name"]: [step["text"] for step in node["_ldraw_"] if step["op"] == "T"]
        for node in nodes
    }
    edges = {
        (nodes[edge["tail"]]["name"], nodes[edge["head"]]["name"]): edge.get("label", "")[1:]
        for edge in graph.get("edges", [])
    }
    return texts, edges


def test_nodes_and_edges():
    texts, edges = drawn(grammar.induce("abcabcab"))
    assert texts == {
        "S": ["S -> R1 R1 R0"],
        "R0": ["R0 -> 'ab'"],
        "R1": ["R1 -> R0 'c'", "= 'abc'"],
    }
    assert edges == {("S", "R1"): "2", ("S", "R0"): "", ("R1", "R0"): ""}


@pytest.mark.parametrize(
    "token", ['"];evil[label="', "\\", "\\N\\G", "&lt;&#27;", "<b>x</b>", "\0\x1b\n\ud800", "°é"]
)
def test_tokens_are_drawn_as_they_print(token):
    texts, _ = drawn(grammar.induce([token, 1] * 2))
    assert texts == {"S": ["S -> R0 R0"], "R0": [f"R0 -> {token!r} 1"]}


def test_many_sequences_share_a_node():
    texts, edges = drawn(grammar.induce_many(["ab"] * 21))
    assert (texts["S"], edges) == (["21 sequences"], {("S", "R0"): "21"})


def test_no_sequences():
    assert drawn(grammar.induce_many([])) == ({}, {})
