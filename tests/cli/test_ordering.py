"""--order-by."""

import json
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

LOG = "case,step,time\n1,pay,2024-03-02 10:00\n1,order,2024-03-01 09:00\n"
FLAGS = ["--column", "step", "--by", "case", "--order-by", "time"]


@pytest.fixture
def order(sequences):
    """The rows' numbers, once they are sorted by these values."""

    def of(values, separator="\t", **flags):
        rows = ["row|time", *(f"{row}|{value}" for row, value in enumerate(values))]
        table = "\n".join(rows).replace("|", separator)
        return list(map(int, sequences("f", table, column="row", order_by="time", **flags)["f"]))

    return of


def test_the_command_sorts_its_input_and_a_new_file(run, induce):
    induce("f", LOG + "2,order,2024-03-01\n2,pay,2024-03-02\n", *FLAGS)
    assert run("expand", "g.json").text == "case,step\n1,order\n1,pay\n2,order\n2,pay\n"
    assert run("encode", "g.json", "-", stdin=LOG.encode()).text == "R0\n"
    in_order = b"case,step,time\n1,order,1\n1,pay,2\n"
    scores = [
        run("score", "g.json", "-", "--json", stdin=data).json for data in (LOG.encode(), in_order)
    ]
    assert scores[0] == scores[1]


def test_a_new_file_has_its_dates_as_the_input_had(run, induce):
    induce(
        "f",
        "case,step,time\n" + "1,a,13/03/2024\n1,b,14/03/2024\n2,a,1/1/2024\n2,b,2/1/2024",
        *FLAGS,
    )
    new = b"case,step,time\n1,b,01/04/2024\n1,a,02/03/2024\n"
    assert run("encode", "g.json", "-", stdin=new).text == "R0\n"


@pytest.mark.parametrize(
    "values",
    [
        ["10", "-1", "9"],
        ["1700000000000000003", "1700000000000000001", "1700000000000000002"],
        ["1e3", "0.25", "1.500"],
        ["1,5", "1,125", "1,25"],
        ["1,234.5", "2", "1,000"],
        ["2024-03-01T09:00Z", "2024-03-01T10:00+02:00", "2024-03-01 03:30 -0500"],
        ["2024-03-01 10:00 UTC", "2024-03-01 10:30 GMT+2", "Fri, 01 Mar 2024 09:00:00 GMT"],
        [f"2024-03-01 10:00:00.00000000{digit}" for digit in "312"],
        ["2024/03/04", "2023/12/31", "2024/02/05"],
        ["03/04/2024", "13/01/2024", "04/03/2024"],
        ["04.03.2024 10:00", "31.12.2023 10:00", "05.02.2024 10:00"],
        ["3/14/24 9:00 AM", "3/4/24 11:00 AM", "3/4/24 1:00 PM"],
        ["1 March 2024", "Jan 5, 2024", "28-Feb-24"],
        [f"{day}/2000:13:55:36 -0700" for day in ("01/Dec", "09/Oct", "10/Oct")],
        ["Mar 3 10:00:01", "Feb 9 10:00:00", "Feb 29 10:00:00"],
        ["10:00", "8:00", "9:30"],
        ["22:15:29:606", "22:15:29:7", "22:15:29:98"],
        ["20171223-22:15:29:606", "20171223-22:5:9:7", "20171223-22:15:29:98"],
        ["25:00:00", "09:00:00", "23:59:59"],
        [
            f"2024-11-03 {t}"
            for t in ("01:10:00 EST-0500", "00:50:00 EDT-0400", "01:30:00 EDT-0400")
        ],
        [
            f"2024-03-01 {t}"
            for t in ("08:30:00 +0000 UTC", "09:00:00 +0100 CET", "11:10:00 +0300 +03")
        ],
        [
            f"2024-03-01T09:00{t}"
            for t in ("Z[UTC]", ":00+05:30[Asia/Kolkata]", "+01:00[Europe/Paris]")
        ],
        [f"Fri Mar 01 2024 09:00:00 GMT{t}" for t in ("-0500 (Eastern Time)", "+0100", "")],
        [
            "Tue Mar  5 10:00:00 CET 2024",
            "Sun Dec 31 10:00:00 CET 2023",
            "Tue Mar  5 09:00:00 CET 2024",
        ],
        ["1/13/2024 12:10\u202fPM", "1/13/2024", "1/13/2024 12:30 a.m."],
        ["March 3rd, 2024 at 9:00", "Sept 1st, 2023 at 9:00", "Monday 1 January 2024"],
        ["9:00 14/03/2024", "10:00 13/03/2024", "8:00 14/03/2024"],
        ["2024/03/01 10:00:00,5", "2024/03/01 10:00:00,0625", "2024/03/01 10:00:00,125"],
        ["9999-12-31", "0001-01-01", "2024-03-01"],
        ["20240301T100000Z", "20231231T235959Z", "20240301T090000Z"],
        ["13/03/2024 1 PM", "13/03/2024 12 AM", "13/03/2024 9 AM"],
        ["2024-03-01T1000", "2024-03-01 9h05", "2024-03-01T093000"],
        ["20240301", "20111219", "20120101"],
        ["01/2024", "11/2023", "12/2023"],
        ["10012003", "10012001", "10012002"],
    ],
    ids=lambda values: values[0],
)
def test_numbers_and_times_however_they_are_spelt(order, values):
    assert order(values) == [1, 2, 0]


def test_ties_stay_in_file_order(order):
    assert order(["2", "1.0", "2", "1"]) == [1, 3, 0, 2]
    assert order(["2024-03-01T11:00+02:00", "2024-03-01T09:00Z", "2024-03-01T08:00Z"]) == [2, 0, 1]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["03/04/2024", "04/03/2024"], r"'03/04/2024' \(line 2\) .* day first or as month first"),
        (["31012024", "01022024"], "as a number or as day first"),
        (["31012024", "1022024"], "as a number or as day first"),
        (["310124", "010224"], "as a number or as"),
        (["12.2023", "01.2024"], "as a number or as"),
        (["2024.9", "2024.10"], "as a number or as"),
        (["Nov-23", "Jan-24"], "a year of two digits"),
        (["23-Nov", "24-Jan"], "a year of two digits"),
        (["Dec 31 23:59:00", "Jan 1 00:01:00"], "running over a new year"),
        (["59:30", "1:00:10"], "minutes and seconds"),
        (["-1:00", "2:00"], "neither a number nor a time"),
        (["2024-03-01 10:61"], "neither a number nor a time"),
        (["2024-03-01 10:00 EST+5"], "neither a number nor a time"),
        (["1.5", "nan"], "neither a number nor a time"),
        (["13/04/2024", "04/13/2024"], "has the day first and .* has the month first"),
        (["21-02-03", "20-02-04"], "a year of two digits"),
        (["2024-03-01 10:00", "2024-03-01T09:00Z"], "has no offset and .* has an offset"),
        (["2024-03-01 10:00 CET", "2024-03-01 10:30 CEST"], "zone CET and .* zone CEST"),
        (["2024-03-01", "5"], "is a plain number"),
        (["1,500", "200"], "'1,500' .* is ambiguous"),
        (["1", "n/a"], r"'n/a' \(line 3\) is neither a number nor a time"),
        (["2024-02-30"], "neither a number nor a time"),
        (["2024-03-01 10:00 +99:99"], "neither a number nor a time"),
        (["2024-03-01 10-20"], "neither a number nor a time"),
        (["13.03.2024 10-20-00"], "neither a number nor a time"),
        (["2024:03:01 10:20:00"], "neither a number nor a time"),
        (["1", ""], "line 3 has no number or time in 'time'"),
    ],
)
def test_an_unclear_order_is_refused(order, values, cause):
    with pytest.raises(ValueError, match=cause):
        order(values)


def test_a_point_may_separate_thousands_where_semicolons_separate_cells(order):
    assert order(["1.500", "200"], ",") == [0, 1]
    with pytest.raises(ValueError, match="is ambiguous"):
        order(["1.500", "200"], ";")


@pytest.mark.parametrize(
    ("value", "remark"),
    [("24/03/15", "as its year"), ("Dec 31 10:00", "as if what they leave out were the same")],
)
def test_what_is_assumed_of_a_time_is_said(order, caplog, value, remark):
    order([value])
    assert remark in caplog.text


@pytest.mark.parametrize(
    ("content", "field", "time"),
    [
        ([{"s": "b", "t": 10}, {"s": "a", "t": 9.5}], "s", "t"),
        ({"s": ["b", "a"], "t": ["2024-03-02", "2024-03-01"]}, "s", "t"),
        ({"events": [{"s": "b", "t": 2}, {"s": "a", "t": 1}]}, "events.s", "events.t"),
    ],
)
def test_json_is_sorted_too(sequences, content, field, time):
    assert sequences("f", json.dumps(content), field=field, order_by=time) == {"f": ["a", "b"]}


def test_there_must_be_a_time_for_each_token(sequences):
    with pytest.raises(ValueError, match="needs a list as long in 't'"):
        sequences("f", '{"s": ["b", "a"], "t": 1}', field="s", order_by="t")
    with pytest.raises(ValueError, match="add `column` or `field`"):
        sequences("f", "ba", order_by="t")


def test_dates_that_sort_alike_either_way_are_not_ambiguous(order):
    assert order(["03/05/2024", "03/04/2024"]) == [1, 0]


@pytest.mark.parametrize(
    ("values", "time_format"),
    [
        (["01022024", "31012024"], "%d%m%Y"),
        (["31012024", "01022024"], "number"),
        (["Jan-24", "Nov-23"], "%b-%y"),
        (["03/04/2024", "04/03/2024"], "%d/%m/%Y"),
        (["2024:03:01 10-20", "2024:03:01 09-30"], "%Y:%m:%d %H-%M"),
        (["29.02 9h +0000", "29.02 10h +0200"], "%d.%m %Hh %z"),
    ],
)
def test_a_format_settles_it(order, values, time_format):
    assert order(values, time_format=time_format) == [1, 0]


def test_a_format_is_saved_and_must_fit(run, induce):
    rows = "case,step,time\n1,b,9h 2\n1,a,10h 1\n"
    induce("f", rows + "2,a,1h 1\n2,b,2h 1\n", *FLAGS, "--time-format", "%Hh %d")
    assert run("encode", "g.json", "-", stdin=rows.encode()).text == "R0\n"
    refusal = run("encode", "g.json", "-", stdin=f"{rows}1,c,noon\n".encode()).refusal
    assert "'noon' (line 4) does not fit --time-format" in refusal


def test_a_date_and_a_time_in_two_columns(run, induce):
    table = "step,Date,Time\nB,2024-01-02,00:01:00\nC,2024-01-02,9:00:00\nA,2024-01-01,23:59:00"
    assert not induce(
        "f", table, "--column", "step", "--order-by", "Date", "--order-by", "Time"
    ).errors
    assert run("expand", "g.json").text == "step\nA\nB\nC\n"


TIMES = st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1))
SPELLINGS = ["%m/%d/%Y %I:%M:%S.%f %p", "%d.%m.%y %H:%M:%S,%f", "%a %B %d %H:%M:%S.%f %Y"]


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(TIMES, max_size=8), st.sampled_from(SPELLINGS))
def test_times_sort_as_the_instants_that_were_written(order, times, spelling):
    times = [*times, datetime(2024, 1, 31)]  # it shows where the day is
    expected = sorted(range(len(times)), key=times.__getitem__)
    assert order([time.strftime(spelling) for time in times]) == expected
