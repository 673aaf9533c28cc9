import gzip
import tracemalloc
from pathlib import Path

import pytest

from grammar.reading import files


def event(name, day, who="desk"):
    return (
        f'<event><string key="concept:name" value="{name}"/>'
        f'<string key="org:group" value="{who}"><string key="concept:name" value="inner"/></string>'
        f'<date key="time:timestamp" value="2024-03-0{day}T10:00:00.000+01:00"/></event>\n'
    )


def trace(name, *events):
    return (
        f'<trace><string key="concept:name" value="{name}"/>'
        f'<string key="ward" value="ward {name}"/>{"".join(events)}</trace>\n'
    )


def log(*traces):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<log xes.version="1.0" xmlns="http://www.xes-standard.org/">\n'
        '<global scope="event"><string key="concept:name" value="none"/></global>\n'
        f'<string key="concept:name" value="the log"/>{"".join(traces)}</log>\n'
    )


LOG = log(
    trace("A", event("pay", 2, "till"), event("café", 1)),
    trace("NA", event("pay", 1), event("café", 2), event("a &amp; b", 3)),
    trace("empty"),
)
CASES = {"A": ["pay", "café"], "NA": ["pay", "café", "a & b"], "empty": []}
SAME_LOG = {
    "clean.xes": LOG,
    "no suffix": LOG,
    "f.XES.gz": gzip.compress(LOG.encode()),
    "no namespace.xml": LOG.replace(' xmlns="http://www.xes-standard.org/"', ""),
    "prefix.xes": LOG.replace("xmlns", "xmlns:x").replace("<t", "<x:t").replace("</t", "</x:t"),
    "marked.xes": LOG.encode("utf-8-sig"),
    "wide.xes": LOG.replace("UTF-8", "UTF-16").encode("utf-16"),
    "latin.xes": LOG.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
}


@pytest.mark.parametrize("name", SAME_LOG)
def test_a_sequence_for_each_trace(sequences, name):
    assert sequences(name, SAME_LOG[name]) == CASES


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"field": "ORG:group"}, {"A": ["till", "desk"], "NA": ["desk"] * 3, "empty": []}),
        ({"order_by": "time:timestamp"}, CASES | {"A": ["café", "pay"]}),
        ({"by": "case:ward"}, {"ward A": CASES["A"], "ward NA": CASES["NA"]}),
        ({"by": "case:Ward"}, {"ward A": CASES["A"], "ward NA": CASES["NA"]}),
        ({"by": "org:group"}, {"till": ["pay"], "desk": ["café", *CASES["NA"]]}),
    ],
)
def test_flags_name_attributes(sequences, flags, expected):
    assert sequences("f.xes", LOG, **flags) == expected


def test_the_commands(run, induce):
    report = induce("f.xes", LOG, "--label", "ward").json
    (rule,) = (rule for rule in report["rules"] if rule["id"] >= 0)
    assert (rule["support_ward A"], rule["support_ward empty"]) == (1, 0)
    new = log(trace("B", event("pay", 1), event("café", 2))).encode()
    assert run("encode", "g.json", "-", stdin=new).text == "R0\n"
    assert run("score", "g.json", "-", "--json", stdin=new).json["names"] == ["B"]


def test_traces_with_one_name_or_none_stay_apart(induce):
    content = log(trace("A", event("a", 1)), trace("A", event("b", 1)), trace("", event("c", 1)))
    assert induce("f.xes", content).json["names"] == ["A", "A", "trace 3"]


def test_what_is_left_out_is_said(sequences, caplog):
    content = log(trace("A", event("a", 1), "<event/>"), event("b", 1))
    assert sequences("f.xes", content) == {"A": ["a"]}
    remarks = caplog.text
    assert "1 event with no 'concept:name' (trace 1, event 2)" in remarks
    assert "1 event outside any trace" in remarks


def test_an_encoding_that_the_declaration_gets_wrong(sequences):
    with pytest.raises(ValueError, match="`encoding`"):
        sequences("f.xes", LOG.encode("cp1252"))
    assert sequences("f.xes", LOG.encode("cp1252"), encoding="cp1252") == CASES


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (LOG[:-20], {}, "not valid XML .* get a whole copy"),
        (LOG.replace("UTF-8", "Shift_JIS"), {}, "give its `encoding`"),
        (LOG.replace("UTF-8", "UTF-9"), {}, "give its `encoding`"),
        ("<html/>", {}, "this XML is a <html>"),
        (LOG, {"field": "who"}, "the event attributes are 'concept:name', 'org:group'"),
        (LOG, {"by": "who"}, "no attribute 'who'"),
        (LOG, {"column": "who"}, "name an attribute with `field`"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_cause(sequences, content, flags, cause):
    with pytest.raises(ValueError, match=cause):
        sequences("f.xes", content, **flags)


def test_entities_are_never_read(sequences):
    Path("other").write_text("text")
    with pytest.raises(ValueError, match="XES has no DOCTYPE"):
        sequences("f.xes", '<!DOCTYPE log [<!ENTITY e SYSTEM "other">]><log>&e;</log>')


def test_other_xml_stays_text(sequences):
    content = "<log><entry>a</entry></log>"
    assert sequences("f.xml", content) == {"f.xml": content}


def test_it_is_read_as_a_stream(sequences, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 10_000)
    content = log(*(trace(i, event("é", 1, "x" * 10_000)) for i in range(300))).encode()
    tracemalloc.start()
    found = sequences("f.xes", content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {str(i): ["é"] for i in range(300)}
    assert peak < len(content) / 4


def test_a_classifier_is_named_and_its_attributes_can_be_joined(run, induce):
    classifier = '<classifier name="c" keys="concept:name org:group"/>'
    content = log(classifier, trace("A", event("a", 1, "start"), event("a", 2, "complete")))
    flags = "--field concept:name --field org:group"
    assert flags in induce("f.xes", content).errors
    assert not induce("f.xes", content, *flags.split()).errors
    assert run("expand", "g.json").json == [["a", "start"], ["a", "complete"]]
    assert not induce("f.xes", content.replace("start", "complete")).errors


def test_a_missing_value_is_no_token(sequences, caplog):
    missing = '<event><float key="org:group" value="nan"/></event>'
    content = log(trace("A", event("a", 1, "nan"), missing))
    assert sequences("f.xes", content, field="org:group") == {"A": ["nan"]}
    assert "left out 1 event with no 'org:group'" in caplog.text
