from pathlib import Path

import pytest
from shared_data import shared_file

import grammar


@pytest.mark.parametrize(
    ("game", "answer"), [("PrivateEye", (127, 503)), ("Pong", (196, 892)), ("Pitfall", (444, 2081))]
)
def test_atari_play(run, game, answer):
    path = shared_file(f"atari-play/{game}.json")
    report = run("induce", path, "--field", "actions", "--json").json
    assert (len(report["rules"]), report["size"]) == answer


def test_birdsong(run):
    report = run(
        "induce", shared_file("birdsong/bl26lb16_sequences.txt"), "--per-line", "--json"
    ).json
    assert (report["sequences"], report["tokens"]) == (613, 99_140)
    assert (len(report["rules"]), report["size"]) == (2060, 11_204)
    assert not any("ES" in "".join(rule["expansion"]) for rule in report["rules"])


def test_tool_calls(run):
    path = shared_file("tool-calls/tau_airline_gpt4o.jsonl")
    report = run("induce", path, "--field", "tools", "--json", "--output", "g.json").json
    assert (report["sequences"], report["tokens"]) == (200, 1164)
    assert (len(report["rules"]), report["size"]) == (98, 605)
    assert run("expand", "g.json").text.splitlines().count("[]") == 18


def test_process_log(run):
    path = shared_file("process-log/sepsis_events.csv")
    report = run("induce", path, "--column", "Activity", "--by", "Case ID", "--json").json
    assert (report["sequences"], report["tokens"]) == (1050, 15_214)
    assert (len(report["rules"]), report["size"]) == (657, 4219)
    assert "NA" in report["names"]
    triage = ["ER Triage", "ER Sepsis Triage"]
    assert [rule["support"] for rule in report["rules"] if rule["expansion"] == triage] == [905]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("alice29.txt", 41_749),
        ("asyoulik.txt", 37_832),
        ("cp.html", 8196),
        ("fields.c.txt", 3356),
        ("plrabn12.txt", 124_305),
    ],
)
def test_canterbury(run, name, size):
    path = shared_file(f"canterbury/{name}")
    assert f"size {size:,}:" in run("induce", path, "--tokens", "bytes", "--output", "g.json").text
    assert run("expand", "g.json").data == path.read_bytes()


def test_the_inverted_repeat_of_a_genome(run):
    path = shared_file("genome/NC_000932.fasta")
    bases = "".join(path.read_text().splitlines()[1:])
    reverse = bases[::-1].translate(str.maketrans("ACGT", "TGCA"))
    Path("reverse.fasta").write_text(f">reverse\n{reverse}")
    flags = ["--method", "repair", "--output", "g.json"]
    assert "308,956 tokens (4 distinct)" in run("induce", path, "reverse.fasta", *flags).text
    places = grammar.load("g.json").top(by="evidence")[0].occurrences()
    assert places.tolist() == [[0, 128_214, 154_474], [1, 44_044, 70_304]]
