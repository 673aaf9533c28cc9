import base64
import re

import pytest
from study.samples import TINY, result, write_run

import agrl
from agrl.cli import main
from agrl.study.report import figures
from agrl.study.report.arms import group
from agrl.study.report.loading import load_runs
from agrl.study.table import add_row


def report(tmp_path, *paths):
    assert main(["report", *map(str, paths), "--out", str(tmp_path / "report")]) == 0
    return (tmp_path / "report/report.md").read_text(encoding="utf-8")


def table_of(tmp_path, *runs):
    for run in runs:
        add_row(tmp_path / "table.csv", result(**run), "")
    return tmp_path / "table.csv"


def test_a_report_from_run_folders(tmp_path):
    scores = {
        ("Freeway", "none"): [7.4, 7.4],
        ("Freeway", "grammar"): [14.8, 29.6],
        ("Enduro", "none"): [0, 0],
        ("Enduro", "grammar"): [860.5, 860.5],
    }
    for (env, macros), values in scores.items():
        for seed, score in enumerate(values):
            lengths = {"attempted_move_length": 4.0 + seed}
            write_run(tmp_path / "runs", env=env, macros=macros, seed=seed, score=score, **lengths)
    (write_run(tmp_path / "runs", seed=9) / "result.json").unlink()
    text = report(tmp_path, tmp_path / "runs")
    for line in [
        "| Freeway | 7.4 ± 0.0 (2) | 22.2 ± 10.5 (2) | 4.4 | 13.2 |",
        "| Freeway | +200% | +199% |",
        "| Enduro |  | +3,756% |",
        "| SAC | 0.125 (0.125 to 0.125) | 0.125 (0.125 to 0.125) |",
        "| AG-SAC | 0.875 (0.750 to 1.000) | 1.000 (0.750 to 1.000) |",
        "| AG-SAC | SAC | 2 of 2 | +0.750 (+0.625 to +0.875) | +0.875 (+0.625 to +0.875) |",
        "| Freeway | AG-SAC | 5.0 | 3.0 | 60% | 15.8 | 15.2 |",
        r"| Freeway | AG-SAC | UP \<b>\| | 3 | 40.0% | 25% |",
    ]:
        assert line in text.splitlines()
    assert re.search("Unfinished, and left out: .*seed9", text)
    assert "at most 108,000" in text

    page = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    names = re.findall(r"!\[.*\]\((.*)\)", text)
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(names) == 5
    assert [base64.b64decode(s.removeprefix("data:image/png;base64,")) for s in sources] == [
        (tmp_path / "report" / name).read_bytes() for name in names
    ]
    assert "UP &lt;b&gt;|" in page


def test_a_table_alone_says_what_needs_folders(tmp_path):
    text = report(tmp_path, table_of(tmp_path, {"env": "hanoi"}))
    assert "| hanoi | 1,234.5 (1) |" in text
    assert "Curves need run folders" in text
    assert "This needs run folders" in text
    assert "for want of a human score: hanoi" in text


def test_a_real_run_and_its_row_count_once(tmp_path):
    trained = agrl.train(agrl.Config("hanoi", steps=60, out=tmp_path / "run", overrides=TINY))
    text = report(tmp_path, table_of(tmp_path, trained), tmp_path / "run", tmp_path)
    assert f"| hanoi | {trained['score']:.1f} (1) |" in text
    assert "run folders" not in text


def test_each_variant_is_set_against_the_nearest_base(tmp_path):
    table = table_of(
        tmp_path,
        {"macros": "none", "score": 100},
        {"macros": "none", "variant": "n_step=3", "score": 200},
        {"macros": "none", "steps": 5, "score": 1},
        {"variant": "hindsight=False n_step=3", "score": 300},
        {"variant": "hindsight=False", "score": 300},
    )
    assert "| Qbert | +200% | +50% | +28% |" in report(tmp_path, table)


@pytest.mark.parametrize(
    ("variants", "label"),
    [(["", "torso=a"], "AG-SAC (frozen torso)"), (["torso=a", "torso=b"], "AG-SAC (torso=b)")],
)
def test_a_torso_is_named_only_where_there_are_several(tmp_path, variants, label):
    runs, _ = load_runs([table_of(tmp_path, *({"variant": variant} for variant in variants))])
    assert group(runs)[-1].label == label


def test_the_points_of_the_curves(tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(figures, "curves", lambda games, colours: drawn.append(games) or b"")
    folders = [write_run(tmp_path, seed=seed, score=seed) for seed in (1, 2)]
    with (folders[0] / "metrics.jsonl").open("a") as file:
        file.write('{"event": "episode", "step": 5000, "score": 20}\n')
    report(tmp_path, *folders)
    assert drawn == [
        {"Qbert": {"AG-SAC": {100_000: [1, 2]}}},
        {"Qbert": {"AG-SAC": {5_000: [15, 10]}}},
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda root: [root / "nowhere"], "there is no"),
        (lambda root: [root], "no finished run"),
        (lambda root: [write_run(root), table_of(root, {"score": 5})], "1234.5 in"),
        (lambda root: [write_run(root, score="high")], "is damaged"),
        (lambda root: [write_run(root, moves=None)], "is damaged"),
        (lambda root: [write_run(root) / "result.json"], "a results table is a CSV file"),
    ],
)
def test_bad_input_writes_no_report(tmp_path, capsys, make, message):
    assert main(["report", *map(str, make(tmp_path)), "--out", str(tmp_path / "report")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "report").exists()
