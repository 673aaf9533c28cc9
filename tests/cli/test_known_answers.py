import pytest
from shared_data import shared_file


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
