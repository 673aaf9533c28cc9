"""One table in every container: frames, Parquet, workbooks, archives and several files."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import grammar
from grammar.reading import delimited, files

FRAME = pd.DataFrame(
    {
        "case": [7, 8, 7, 8, 7],
        "step": ["pay", "order ", None, "ship", "order"],
        "time": pd.to_datetime(["2024-03-02", "2024-03-01", None, "2024-03-13", "2024-03-01"]),
        "result": ["ok", "late", None, None, "ok"],
    }
)
CSV = FRAME.to_csv(index=False).encode()
FLAGS = {"column": "step", "by": "case", "order_by": "time", "label": "result"}


def check(data):
    assert list(data) == [["order", "pay"], ["order", "ship"]]
    assert (data.names, data.labels) == (["7", "8"], ["ok", "late"])
    assert [rows.tolist() for rows in data.rows] == [[4, 0], [1, 3]]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)

    return written(write)


def workbook(sheets, merge=None):
    def write(file):
        with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                if merge:
                    sheet.merge_range(merge, "")
                for line, row in enumerate(rows):
                    sheet.write_row(line, 0, row)

    return written(write)


def tarred(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("f.csv"))


ROWS = [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"log/": b"", "log/f.csv": data, "__MACOSX/._f.csv": b"\0"}),
}
FILES = {
    "f.csv": CSV,
    "ragged.csv": b"Orders\n\n" + CSV.replace(b",,,\n", b",\n\n"),
    "f.parquet": FRAME.to_parquet(),
    "f.feather": written(FRAME.to_feather),
    "f.xlsx": workbook({"log": ROWS}),
    "titled.xlsx": workbook(
        {"notes": [["step"]], "log": [["Orders"], [], *([None, *r] for r in ROWS)]}
    ),
    **{f"f.csv.{suffix}": pack(CSV) for suffix, pack in PACKERS.items()},
}
FRAMES = {
    "pandas": FRAME,
    "another index": FRAME.set_axis(list("edcba")),
    "cases in the index": FRAME.set_index("case"),
    "categories": FRAME.astype({"step": "category", "case": "category", "time": "category"}),
    "floats": FRAME.astype({"case": float}),
    "mixed objects": FRAME.assign(case=[7, "8", "7", 8, 7], other=object()),
    "zoned": FRAME.assign(time=FRAME.time.dt.tz_localize("Asia/Tokyo")),
    "durations": FRAME.assign(time=FRAME.time - FRAME.time[0]),
    "ranks": FRAME.assign(time=pd.Categorical(list("yzxxz"), list("zyx"), ordered=True)),
    "polars": pl.from_pandas(FRAME),
    "polars with categories": pl.from_pandas(FRAME).cast({"step": pl.Categorical, "time": pl.Date}),
    "polars with text": pl.read_csv(CSV),
    "pyarrow": pa.table(FRAME),
    "two frames": [FRAME[:2], pl.from_pandas(FRAME[2:])],
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame(name):
    check(grammar.read(FRAMES[name], **FLAGS))


@pytest.mark.parametrize("name", FILES)
def test_a_file(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    check(grammar.read(tmp_path / name, **FLAGS))


def test_a_case_goes_on_from_one_file_to_the_next(tmp_path, caplog):
    FRAME[:2].to_csv(tmp_path / "jan.csv", index=False)
    FRAME[2:].to_parquet(tmp_path / "feb.parquet")
    check(grammar.read([tmp_path / "jan.csv", tmp_path / "feb.parquet"], **FLAGS))
    assert "joined 2 sequences" in caplog.text
    data = grammar.read([FRAME[:2], FRAME[2:]], column="step")
    assert [rows.tolist() for rows in data.rows] == [[0, 1], [3, 4]]


def test_bins_are_tokens():
    frame = pd.DataFrame({"level": pd.cut([1, 7, 2], [0, 5, 10])})
    assert grammar.read(frame, column="level") == [["(0, 5]", "(5, 10]", "(0, 5]"]]


def test_a_frame_with_no_rows():
    assert grammar.read(FRAME[:0], column="step", by="case", order_by="time") == [[]]


def test_a_list_in_each_row_is_a_sequence():
    frame = pl.DataFrame({"calls": [["a", "b"], []], "won": [True, False]})
    data = grammar.read(frame, column="calls", label="won")
    assert (list(data), data.labels, data.rows) == ([["a", "b"], []], [True, False], None)


def test_the_page_takes_names_and_labels():
    data = grammar.read(FRAME.assign(case=FRAME.case.map("order {}".format)), **FLAGS)
    g = grammar.induce_many(data)
    page = g.to_html(data.names, [f"{label} one" for label in data.labels])
    assert "order 8" in page
    assert "late one" in page
    with pytest.raises(ValueError, match="1 names for 2 sequences"):
        g.to_html(["a"])


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        (FRAME, {}, "choose a column with `column`, from 'case', 'step'"),
        (FRAME, {"column": "step", "label": "result"}, "add `by`"),
        (FRAME, {"column": "case", "order_by": "time"}, "row 2 has no number or time in 'time'"),
        (FRAME, {"column": ""}, "no name may be empty"),
        (FRAME.step, {}, "not Series"),
        ([["a", "b"]], {}, "straight to induce_many"),
        ([], {}, "nothing to read"),
    ],
)
def test_bad_arguments(source, flags, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        grammar.read(source, **flags)


def test_a_column_of_events_is_sent_to_read():
    events = pd.Series(["open", "close", "open"])
    for call in grammar.induce_many, grammar.induce(events).score:
        with pytest.raises(TypeError, match=r"grammar\.read"):
            call(events)


def test_numbers_in_parquet_are_those_of_a_csv_file(run, induce):
    frame = pd.DataFrame({"a": [1, 2, 1, 2]})
    contents = frame.to_parquet(), frame.to_csv().encode()
    for learned, new in contents, contents[::-1]:
        induce("f", learned, "--column", "a")
        assert run("encode", "g.json", "-", stdin=new).text == "R0 R0\n"
    assert grammar.read([frame, "f"], column="a") == [[1, 2, 1, 2]] * 2


def test_a_workbook_as_people_keep_one(sequences, caplog):
    rows = [
        ["case", "step", "day", "at"],
        ["A", 2.0, datetime(2024, 3, 1), time(10)],
        [None, True, date(2024, 3, 1), time(9, 30)],
        ["B", "01", "2024-03-01", "9:00"],
        ["Total"],
    ]
    content = workbook({"march": rows, "april": rows}, merge="A2:A3")
    found = sequences("f.xlsx", content, column="step", by="case", order_by=["day", "at"])
    assert found == {"A": ["TRUE", "2"], "B": ["01"]}
    assert "read the sheet 'march', and left out 'april'" in caplog.text
    with pytest.raises(ValueError, match="from 'case', 'step'"):
        sequences("f.xlsx", content)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("f.jsonl.xz", lzma.compress(b"[1, 2]\n"), [1, 2]),
        ("f.fa.bz2", bz2.compress(b">a\nACGT"), "ACGT"),
        ("f.zip", zipped({"f.json": "[1]"}), [1]),
        ("f.xes.zip", zipped({"f.xes": "<log><trace/></log>"}), []),
        ("f.npz", written(lambda file: np.savez(file, np.array([3]))), [3]),
    ],
    ids=range(5),
)
def test_any_format_may_be_packed(sequences, name, content, expected):
    assert list(sequences(name, content).values()) == [expected]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (written(lambda file: np.savez(file, a=[1], b=[2])), "holds 2 files .'a.npy', 'b.npy'"),
        (written(tarred), "holds a tar archive"),
        (gzip.compress(bz2.compress(b"a")), "holds a bzip2 archive"),
        *((pack(CSV)[:-5], "cut off") for pack in PACKERS.values()),
    ],
    ids=range(8),
)
def test_the_bytes_of_an_archive_are_not_mined(sequences, content, cause):
    with pytest.raises(ValueError, match=cause):
        sequences("f", content)


@pytest.mark.parametrize("pack", [*PACKERS.values(), lambda data: zipped({"content.xml": data})])
def test_every_archive_has_the_limit(sequences, monkeypatch, pack):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 1000)
    with pytest.raises(ValueError, match="unpacks to more than"):
        sequences("f", pack(bytes(500_000)))


def outcome(path, **flags):
    try:
        data = grammar.read(path, **flags)
    except ValueError as error:
        return str(error)
    return list(data), data.names, data.labels, data.rows and [r.tolist() for r in data.rows]


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.text('ab,"\n -', max_size=4), min_size=2, max_size=2), max_size=4))
def test_arrow_and_the_csv_module_read_a_table_alike(tmp_path, rows):
    (path := tmp_path / "f").write_text("sep=,\na,b\n" + "\n".join(map(",".join, rows)))
    quick = outcome(path, column="b", by="a")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_grid", lambda *_: None)
        assert outcome(path, column="b", by="a") == quick


@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(list(FILES)), st.integers(0, 9999), st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name, at, scrap):
    at %= len(FILES[name])
    Path(path := tmp_path / name).write_bytes(FILES[name][:at] + scrap + FILES[name][at + 1 :])
    result = outcome(path, **FLAGS)
    assert isinstance(result, tuple) or (result.startswith(f"{path}: ") and "; " in result)
