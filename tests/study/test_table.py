import csv
import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from study.samples import result

from agrl.errors import InputError
from agrl.study.identity import RunId
from agrl.study.table import add_row, read_table, recorded_runs

HEADER = "version,env,agent,preset,macros,variant,seed,steps,score"
LINE = "1,Qbert,sac,fast,grammar,,1,100000,1234.5"
PLAIN = f"{HEADER}\n{LINE}\n"
SEMICOLONS = HEADER.replace(",", ";") + "\r\n1;Qbert;sac;fast;grammar;;1;{};{}\r\n"


@pytest.fixture
def table(tmp_path):
    return tmp_path / "results.csv"


def test_the_format(table):
    add_row(table, result(variant="repeat_lengths=2,4", preset_checksum="ghjkmnpq"), "abc")
    assert table.read_text() == (
        f"{HEADER},n_macros,attempted_move_length,executed_move_length,max_frames,"
        "capped_episodes,cpu_seconds,commit,preset_checksum\n"
        '2,Qbert,sac,fast,grammar,"repeat_lengths=2,4",1,100000,1234.5,2,4.0,3.0,108000,0,612.25,abc,ghjkmnpq\n'
    )


def test_each_identifying_field_makes_another_run_and_another_folder(table):
    changes = {"env": "Pong", "agent": "ddqn", "preset": "paper", "macros": "none"}
    changes |= {"variant": "k=3", "seed": 2**60 + 1, "steps": 5}
    results = [result(), *(result(**{key: value}) for key, value in changes.items())]
    for each in [*results, result(score=0.0)]:
        add_row(table, each, "")
    assert [RunId.of(row) for row in read_table(table)] == list(map(RunId.of, results))
    assert read_table(table)[0]["score"] == 1234.5
    assert len({run.folder for run in recorded_runs(table)}) == 8


def test_variants_that_differ_only_in_odd_characters_get_different_folders():
    variants = ["a=1 b=2", "a=1-b=2", "a=1/b=2", "x" * 300, "x" * 301]
    folders = {RunId.of(result(variant=variant)).folder for variant in variants}
    assert len(folders) == len(variants)
    assert all(len(folder.parts) == 2 and len(folder.name) < 120 for folder in folders)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.strip().encode(),
        PLAIN.replace(",", " , ").encode(),
        f"{HEADER.upper()},,\n,,,\n{LINE},,\n\n".encode(),
        f"Résultats, mars\n\n{PLAIN}".encode("cp1252"),
        f"{HEADER}\n{PLAIN}".encode(),
        PLAIN.replace(",", "|").encode("utf-16-le"),
        f"Runs; macros, seeds and scores\n{PLAIN}".encode(),
        ("sep=;\n" + SEMICOLONS.format("100000", "1234,5")).encode(),
        SEMICOLONS.format("100.000", "1.234,50").encode(),
        SEMICOLONS.format("100\N{NO-BREAK SPACE}000", "1234,5").encode(),
        PLAIN.replace("100000,1234.5", '"100,000","1,234.50"').encode(),
        PLAIN.replace("100000", "1.00E+05").encode(),
    ],
)
def test_a_table_saved_by_a_spreadsheet_is_read_and_added_to(table, content):
    table.write_bytes(content)
    add_row(table, result(), "")
    add_row(table, result(seed=2, score=0.125), "")
    rows = [(row["seed"], row["steps"], row["score"]) for row in read_table(table)]
    assert rows == [(1, 100_000, 1234.5), (2, 100_000, 0.125)]


def test_a_workbook_or_a_packed_table_is_read_and_never_rewritten(tmp_path):
    (packed := tmp_path / "results.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    with xlsxwriter.Workbook(book := tmp_path / "results.xlsx", {"strings_to_numbers": True}) as w:
        w.add_worksheet().write(0, 0, "Notes")
        sheet = w.add_worksheet()
        for number, line in enumerate(PLAIN.split()):
            sheet.write_row(number, 0, line.split(","))
    for path in packed, book:
        content = path.read_bytes()
        assert [(row["steps"], row["score"]) for row in read_table(path)] == [(100_000, 1234.5)]
        with pytest.raises(InputError, match="only to a plain CSV file"):
            add_row(path, result(seed=2), "")
        assert path.read_bytes() == content


def test_retyped_names_still_name_the_run(table):
    table.write_bytes(
        PLAIN.replace("sac,fast,grammar,", "SAC,Fast,grammar,k=3\xa0mdl=False").encode()
    )
    assert recorded_runs(table) == {RunId.of(result(variant="k=3 mdl=False"))}


def test_a_retyped_game_is_the_same_game(table):
    table.write_text(PLAIN.replace("Qbert", "qbert"))
    add_row(table, result(), "")
    assert [row["env"] for row in read_table(table)] == ["Qbert"]


def test_success_rates_become_columns_with_the_first_row_that_has_them(table):
    add_row(table, result(max_frames=None), "")
    assert "success" not in table.read_text()
    add_row(table, result(seed=2, success_rate=0.0, mean_success_rate=0.125), "")
    keys = ("version", "max_frames", "success_rate", "mean_success_rate")
    assert [[row[key] for key in keys] for row in read_table(table)] == [
        [2, "", "", ""],
        [2, 108_000, 0, 0.125],
    ]


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-x", "'=1"])
def test_a_name_is_never_a_formula(table, name):
    for seed in (1, 2):
        add_row(table, result(env=name, seed=seed, score=-1.5), "")
    with table.open(newline="") as file:
        assert {(row["env"], row["score"]) for row in csv.DictReader(file)} == {
            (f"'{name}", "-1.5")
        }
    assert [row["env"] for row in read_table(table)] == [name, name]


def with_scores(*scores):
    lines = [f'1,Qbert,sac,fast,none,,{seed},100,"{score}"' for seed, score in enumerate(scores)]
    return "\n".join([HEADER, *lines])


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (["12,5", "12,375"], [12.5, 12.375]),
        (["12,5", "12.25"], [12.5, 12.25]),
        (["1.234,5", "12.375"], [1234.5, 12375]),
        (["1,234.5", "12,375", "12.375"], [1234.5, 12375, 12.375]),
    ],
)
def test_other_cells_settle_what_a_mark_means(table, scores, expected):
    table.write_text(with_scores(*scores))
    assert [row["score"] for row in read_table(table)] == expected


def test_titles_notes_and_new_fields_are_kept(table):
    table.write_bytes(f'My runs\nNote,{HEADER},Note\n"a,\r""b""",{LINE},007\n'.encode())
    add_row(table, result(seed=2, novelty=3), "abc")
    with table.open(newline="") as file:
        title, header, first, second = csv.reader(file)
    assert title[0] == "My runs"
    assert first[:11] == ['a,\r"b"', *LINE.split(","), "007"]
    assert dict(zip(header, second, strict=True)).items() >= {("novelty", "3"), ("commit", "abc")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("\n1,", "\n3,"), "line 2: version '3' .* upgrade"),
        (PLAIN.replace("seed", "sed"), "no column seed"),
        (PLAIN.replace("1234.5", "nan"), "line 2: score 'nan' is not a number"),
        (PLAIN.replace("1234.5", "-1e308"), "line 2: score '-1e308' is too large"),
        (PLAIN.replace("1234.5", ""), "line 2: score '' is empty"),
        (PLAIN.replace("1234.5", "1234,5"), "line 2 has 10 cells"),
        (PLAIN.replace("100000", "0.5"), "steps '0.5' is not a whole number"),
        (PLAIN.replace("Qbert", '"Qbert'), "line 2 has a stray or unclosed quote"),
        (PLAIN + "<<<<<<< HEAD\n", "line 3"),
        (f"{HEADER},preset_checksum\n{LINE},ghjkmnpq.\n", "line 2: preset_checksum"),
        (f"{HEADER},score\n", "score appears twice"),
        (SEMICOLONS.format("100000", "1,234"), "decimal mark or a thousands separator"),
        (with_scores("12,5", "12.375"), "line 3: score '12.375' could have a decimal mark"),
        (with_scores("12.5", "12,375"), "line 3: score '12,375' could have a decimal mark"),
        (f"{HEADER},success_rate\n{LINE},85\n", "success_rate '85' is not between 0 and 1"),
    ],
)
def test_a_bad_table_is_refused_and_left_alone(table, content, message):
    table.write_bytes(content.encode())
    with pytest.raises(InputError, match=message):
        add_row(table, result(seed=2), "")
    assert table.read_bytes() == content.encode()


def test_a_score_that_looks_like_thousands_is_decimal_in_a_plain_table(table):
    table.write_text(PLAIN.replace("1234.5", "1.234"))
    assert read_table(table)[0]["score"] == 1.234


def test_writers_at_the_same_time_lose_nothing(table):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda seed: add_row(table, result(seed=seed % 20), ""), range(30)))
    assert sorted(row["seed"] for row in read_table(table)) == list(range(20))


def test_ctrl_c_during_a_write_leaves_the_old_table(table, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    table.write_text(PLAIN)
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        add_row(table, result(seed=2), "")
    assert table.read_text() == PLAIN


def test_a_link_to_the_table_stays_a_link(table, tmp_path):
    table.write_text(PLAIN)
    (link := tmp_path / "link.csv").symlink_to(table)
    add_row(link, result(seed=2), "")
    assert len(read_table(table)) == 2


PIECES = [*b',;\t|"\r\n .-e09\0\x81\xff', b"\xff\xfe", b"sep=;\n", b"9" * 400, HEADER.encode()]
EDITS = st.tuples(
    st.integers(0, 160),
    st.integers(0, 6) | st.just(200),
    st.sampled_from([bytes([p]) if isinstance(p, int) else p for p in PIECES]) | st.binary(),
)


@settings(max_examples=400)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_a_damaged_table_is_refused_or_keeps_its_runs(tmp_path_factory, edits):
    content = f"{HEADER},note\n{LINE},a\n{LINE.replace('Qbert', 'Pong')},b\n".encode()
    for start, length, piece in edits:
        content = content[:start] + piece + content[start + length :]
    table = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    table.write_bytes(content)
    try:
        before = read_table(table)
    except InputError as error:
        message = str(error)
    else:
        add_row(table, result(env="Enduro"), "")
        *kept, added = read_table(table)
        assert [(RunId.of(r), r["score"]) for r in kept] == [
            (RunId.of(r), r["score"]) for r in before
        ]
        assert added["env"] == "Enduro"
        return
    assert str(table) in message
