"""--order-by."""

import json

import pytest

LOG = "case,step,time\n1,pay,2024-03-02 10:00\n1,order,2024-03-01 09:00\n"
FLAGS = ["--column", "step", "--by", "case", "--order-by", "time"]


@pytest.fixture
def order(sequences):
    """The rows' numbers, once they are sorted by these values."""

    def of(values, separator="\t"):
        rows = ["row|time", *(f"{row}|{value}" for row, value in enumerate(values))]
        table = "\n".join(rows).replace("|", separator)
        return list(map(int, sequences("f", table, column="row", order_by="time")["f"]))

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
        (["03/04/2024"], r"'03/04/2024' \(line 2\) is ambiguous.* the day or the month"),
        (["13/04/2024", "04/13/2024"], "has the day first and .* has the month first"),
        (["21-02-03"], "the year could come first or last"),
        (["2024-03-01 10:00", "2024-03-01T09:00Z"], "has no offset and .* has an offset"),
        (["2024-03-01 10:00 CET", "2024-03-01 10:30 CEST"], "zone CET and .* zone CEST"),
        (["2024-03-01", "5"], "is a plain number"),
        (["1,500", "200"], "'1,500' is ambiguous"),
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
def test_what_is_assumed_of_a_time_is_said(order, capsys, value, remark):
    order([value])
    assert remark in capsys.readouterr().err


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
    with pytest.raises(ValueError, match="add --column or --field"):
        sequences("f", "ba", order_by="t")
