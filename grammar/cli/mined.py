"""A grammar together with what the command line knows of its input."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from grammar import Grammar
from grammar.model import grammar_of, view_of
from grammar.reading.files import File
from grammar.reading.options import Reading
from grammar.render.text import is_text
from grammar.sequences.view import GrammarView
from grammar.storage import document
from grammar.storage.soundness import NewerVersionError, check_version

_SOURCE_VERSION = 3
_LISTS = ("column", "by", "field", "order_by")


@dataclass(frozen=True)
class Mined:
    grammar: Grammar
    names: list[str]
    reading: Reading

    @property
    def view(self) -> GrammarView:
        return view_of(self.grammar)

    def serialise(self) -> bytes:
        flags = {name: value for name, value in asdict(self.reading).items() if value}
        source = {"version": _SOURCE_VERSION, "names": self.names, **flags}
        return document.serialise(document.Document(self.view.bodies, self.view.spelling, source))

    @classmethod
    def load(cls, path: str) -> Self:
        file = File(path)
        with file.named_in_errors():
            data = file.read()
        bodies, spelling, source = document.parse(data, file.name)
        grammar = grammar_of(bodies, spelling)
        if source is None:  # saved by the library
            names = [f"S{i}" for i in range(bodies.n_starts)]
            reading = _likely_reading(view_of(grammar))
            return cls(grammar, names, replace(reading, verbatim=True))
        try:
            source = _upgraded(source)
            return cls(grammar, _names(source.get("names"), bodies.n_starts), _reading(source))
        except NewerVersionError as error:
            raise ValueError(f'cannot load the "source" of {file.name}: {error}') from None
        except ValueError as error:
            raise ValueError(
                f'cannot load {file.name}: its "source" is damaged ({error}); '
                "induce the grammar again, or delete that member"
            ) from None


def _likely_reading(view: GrammarView) -> Reading:
    kind = view.spelling.kind
    if not is_text(kind):
        return Reading()
    line_end = "\n" if kind == "str" else ord("\n")
    per_line = view.bodies.n_starts > 1 and line_end not in view.spelling.codes
    return Reading(tokens="chars" if kind == "str" else "bytes", per_line=per_line)


def _upgraded(source: Mapping[str, Any]) -> Mapping[str, Any]:
    version = source.get("version", 1)  # the first had no number
    check_version(version, _SOURCE_VERSION)
    if version < 3:  # each flag had one name
        source = {**source, **{f: [source[f]] if source.get(f) else [] for f in _LISTS}}
    return {**source, "verbatim": version == 1, "literal": version < 3}


def _names(names: object, n_sequences: int) -> list[str]:
    if not isinstance(names, list) or [type(name) for name in names] != [str] * n_sequences:
        raise ValueError("it needs a name for each sequence")
    return names


def _reading(source: Any) -> Reading:
    flags = {flag.name: source.get(flag.name, flag.default) for flag in fields(Reading)}
    for name in _LISTS:
        if isinstance(flags[name], list) and all(type(each) is str for each in flags[name]):
            flags[name] = tuple(flags[name])
    for flag in fields(Reading):
        if flag.name != "tokens" and type(flags[flag.name]) is not type(flag.default):
            raise ValueError(f'"{flag.name}" has the wrong type')
    reading = Reading(**flags)
    reading.check()
    if reading.format != "xes":
        reading.check_rows()
    return reading
