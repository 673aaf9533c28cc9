"""A table and its summaries report as the run folders do."""

import pytest
from study.samples import result, write_run

from agrl.errors import InputError
from agrl.runs.folder import RunFolder
from agrl.study.report.loading import load_runs
from agrl.study.report.writing import write_report
from agrl.study.summaries import add_summary, summary_of
from agrl.study.table import add_row

VERSION_1 = (
    '{"version":1,"run":["Qbert","sac","fast","grammar","",1,100000],"score":1234.5,'
    '"evaluations":[[100000,1234.5]],"successes":[],"training":[[5000,10.0]],'
    '"moves":[["NOOP",1,50,0],["UP UP",2,10,1],["UP <b>|",3,40,10]]}\n'
)


@pytest.fixture
def table(tmp_path):
    add_row(tmp_path / "table.csv", result(), "")
    return tmp_path / "table.csv"


def summary_in(table):
    (run,), _ = load_runs([table])
    return run.summary


def test_the_report_is_the_same_without_the_folders(tmp_path):
    table = tmp_path / "table.csv"
    for seed in (1, 2):
        folder = RunFolder(write_run(tmp_path / "runs", seed=seed, mixed_macro_share=0.25))
        add_summary(table, summary_of(folder))
        add_row(table, folder.read_result(), "")
    from_folders, _ = write_report([tmp_path / "runs"], tmp_path / "a")
    from_table, markdown = write_report([table], tmp_path / "b")
    assert from_table.read_bytes() == from_folders.read_bytes()
    assert "| 4.0 | 3.0 | 75% | 25% |" in markdown.read_text(encoding="utf-8")
    assert "| UP UP | 2 | 10.0% | 10% |" in markdown.read_text(encoding="utf-8")


def test_an_evaluation_that_says_nothing_of_success_has_failed(tmp_path):
    folder = RunFolder(write_run(tmp_path, success_rate=1.0))
    *events, last = folder.metrics.read_text().splitlines(keepends=True)
    timed_out = '{"event": "evaluation", "step": 1000, "score": 0}\n'
    folder.metrics.write_text("".join([*events, timed_out, last]))
    assert summary_of(folder).successes == [(1000, 0), (100_000, 1)]


def test_version_1_is_read_however_an_editor_saved_it(table, tmp_path):
    text = "\ufeff" + VERSION_1.replace("Qbert", "qbert") + "\n"
    table.with_suffix(".digests.jsonl").write_text(text, encoding="utf-8", newline="\r\n")
    assert summary_in(table).moves == summary_of(RunFolder(write_run(tmp_path))).moves
    assert summary_in(table).training == [(5000, 10.0)]


def test_a_row_never_gets_the_curves_of_an_earlier_try(table):
    earlier = VERSION_1.replace("1234.5", "7.0")
    table.with_suffix(".digests.jsonl").write_text(earlier)
    assert summary_in(table).evaluations == []
    table.with_suffix(".digests.jsonl").write_text(earlier + VERSION_1)
    assert summary_in(table).evaluations == [(100_000, 1234.5)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":3', "upgrade action-grammar"),
        ("[[5000,10.0]]", "[[5000,NaN]]", "damaged"),
        ('"successes":[]', '"successes":[[1,2]]', "damaged"),
        (",2,10,1]", ",2,0,1]", "damaged"),
        ("[[5000,10.0]]", f"[[{10**30},10.0]]", "damaged"),
        ("[[5000,10.0]]", "[[1,1e308],[2,-1e308]]", "damaged"),
        ("UP UP", r"\ud800", "damaged"),
        ("]]}", "]", "not valid JSON"),
    ],
)
def test_a_damaged_file_is_named(table, old, new, message):
    table.with_suffix(".digests.jsonl").write_text("\n" + VERSION_1.replace(old, new))
    with pytest.raises(InputError, match=f"digests.jsonl, line 2, .*{message}"):
        load_runs([table])
