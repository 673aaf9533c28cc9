"""XES event logs (IEEE 1849): a sequence for each trace, read as a stream."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, XMLParser

from grammar.reading import names
from grammar.reading.cells import folded
from grammar.reading.decoding import decode_in_pieces, uniform
from grammar.reading.events import NAME_SEPARATOR, Events
from grammar.reading.files import File
from grammar.reading.options import Reading

_NAME = "concept:name"
_OF_THE_TRACE = "case:"  # as process-mining tools name a trace's attribute among an event's
# Other programs' logs are <log> too, so the name of the format or a trace has to follow.
_OPENING = re.compile(
    rb"(?>[\s\xef\xbb\xbf]|<\?.*?\?>|<!--.*?-->)*+<(?:\w+:)?log\b"
    rb"(?:[^>]*xes[.-]|.*?<(?:\w+:)?trace\b.*?concept:name)",
    re.DOTALL,
)
_OPENING_SIZE = 1 << 14
_MISSING = {("float", "nan"), ("date", "nat")}  # as pm4py writes what pandas lacks

_Attributes = dict[str, str]


class _Trace(NamedTuple):
    attributes: _Attributes
    events: list[_Attributes]


def is_xes(file: File) -> bool:
    return file.suffix == ".xes" or bool(_OPENING.match(file.head, 0, _OPENING_SIZE))


def read(file: File, reading: Reading) -> Events:
    if reading.column:
        raise ValueError("this is XES, not a table; name an attribute with --field")
    lookup, fields, places = _Lookup(), reading.field or (_NAME,), list[str]()
    found = Events(file, times=[[] for _ in reading.order_by], place=places.__getitem__)
    collector, classes = _Collector(file, keeps_nan=reading.literal), set()
    groups: dict[str, int] = {}
    for number, trace in enumerate(_traces(file, reading.encoding, collector), 1):
        if not reading.by:  # two traces may have one name
            sequence = found.begin(trace.attributes.get(_NAME, "").strip() or f"trace {number}")
            found.add_label(sequence, lookup.shared(reading.label, trace, {}), f"trace {number}")
        for index, event in enumerate(trace.events, 1):
            place = f"trace {number}, event {index}"
            if keys := [lookup.shared(name, trace, event) for name in reading.by]:
                if not all(keys):
                    file.tally(f"left out {{}} with no {names.either(reading.by)}", "event", place)
                    continue
                if (group := NAME_SEPARATOR.join(keys)) not in groups:
                    groups[group] = found.begin(group)
                sequence = groups[group]
            found.add_label(sequence, lookup.shared(reading.label, trace, event), place)
            if not any(parts := [lookup.value(name, event) or None for name in fields]):
                file.tally(f"left out {{}} with no {names.either(fields)}", "event", place)
                continue
            found.tokens.append(tuple(parts) if parts[1:] else parts[0])
            found.sequences.append(sequence)
            classes.add(tuple(map(event.get, collector.classifier)))
            places += [place] * bool(reading.order_by)
            for column, name in zip(found.times, reading.order_by, strict=True):
                column.append(lookup.value(name, event))
        lookup.note_names(trace)
    lookup.check([*fields, *reading.order_by], [*reading.by, reading.label])
    if not reading.field and not reading.format and len(classes) > max(len(set(found.tokens)), 1):
        flags = " ".join(f"--field {shlex.quote(key)}" for key in collector.classifier)
        file.remark(f"its classifier tells more kinds of event apart; to use it, give {flags}")
    return found


class _Lookup:
    """Finds attributes by their names as typed, and says which there are if one is nowhere."""

    def __init__(self) -> None:
        self._of_events: _Attributes = {}
        self._of_traces: _Attributes = {}
        self._tidied: dict[str, str] = {}  # so that equal tokens are one object

    def value(self, name: str, attributes: _Attributes) -> str:
        if (text := attributes.get(name)) is None:
            wanted = folded(name)
            text = next((value for key, value in attributes.items() if folded(key) == wanted), "")
        if text not in self._tidied:
            self._tidied[text] = uniform(text).strip()
        return self._tidied[text]

    def shared(self, name: str, trace: _Trace, event: _Attributes) -> str:
        """The trace's attribute or, failing that, the event's."""
        return name and (
            self.value(name, trace.attributes)
            or self.value(name.removeprefix(_OF_THE_TRACE), trace.attributes)
            or self.value(name, event)
        )

    def note_names(self, trace: _Trace) -> None:
        self._of_traces |= trace.attributes
        for event in trace.events:
            self._of_events |= event

    def check(self, of_events: list[str], of_either: list[str]) -> None:
        if not self._of_events:
            return
        for name in filter(None, of_events):
            names.find(name, list(self._of_events), "event attribute")
        either = list(self._of_traces | self._of_events)
        for name in filter(None, of_either):
            if folded(name.removeprefix(_OF_THE_TRACE)) not in map(folded, self._of_traces):
                names.find(name, either, "attribute")


def _traces(file: File, encoding: str, collector: "_Collector") -> Iterator[_Trace]:
    parser = XMLParser(target=collector)
    try:
        # XML names its own encoding.
        for piece in decode_in_pieces(file, encoding) if encoding else file.chunks():
            parser.feed(piece)
            yield from collector.take()
        parser.close()
    except (ParseError, LookupError) as error:
        raise ValueError(
            f"this is not valid XML ({error}); get a whole copy, or give its --encoding"
        ) from None
    except ValueError as error:
        if str(error).startswith("multi-byte"):  # expat knows no Shift JIS, GBK or the like
            raise ValueError("its encoding is not read from the XML; give its --encoding") from None
        raise
    yield from collector.take()


class _Collector:
    """The XML parser's target. It builds no tree, and passes over nested attributes."""

    def __init__(self, file: File, *, keeps_nan: bool) -> None:
        self.classifier: list[str] = []  # the keys of the first that has several
        self._file, self._keeps_nan = file, keeps_nan
        self._path: list[str] = []
        self._trace = _Trace({}, [])
        self._finished: list[_Trace] = []
        self._n_traces = 0

    def take(self) -> list[_Trace]:
        finished, self._finished = self._finished, []
        return finished

    def doctype(self, *declaration: str | None) -> None:
        raise ValueError("XES has no DOCTYPE, and its entities are never read; remove it")

    def start(self, tag: str, attributes: _Attributes) -> None:
        name = tag.rpartition("}")[2]
        is_missing = (name, attributes.get("value", "").lower()) in _MISSING
        match self._path:
            case _ if is_missing and not self._keeps_nan and self._path:
                pass
            case ["log"] if name == "classifier" and not self.classifier:
                keys = re.findall("'[^']*'|[^ ']+", attributes.get("keys", ""))
                self.classifier = [key.strip("'") for key in keys if keys[1:]]
            case ["log", "trace", "event"] if "value" in attributes:
                self._trace.events[-1][attributes.get("key", "")] = attributes["value"]
            case ["log", "trace"] if name == "event":
                self._trace.events.append({})
            case ["log", "trace"] if "value" in attributes:
                self._trace.attributes[attributes.get("key", "")] = attributes["value"]
            case ["log"] if name == "event":
                place = f"the end of trace {self._n_traces}" if self._n_traces else "the start"
                self._file.tally("left out {} outside any trace", "event", place)
            case [] if name != "log":
                raise ValueError(
                    f"this XML is a <{name}>, and XES is a <log>; "
                    "export it as XES, or read it as plain text with --tokens"
                )
        self._path.append(name)

    def end(self, tag: str) -> None:
        if self._path.pop() == "trace" and len(self._path) == 1:
            self._finished.append(self._trace)
            self._trace = _Trace({}, [])
            self._n_traces += 1
