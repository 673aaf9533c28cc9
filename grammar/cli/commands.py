"""The subcommands. Their fields are the flags, and their docstrings the help."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Annotated

from tyro.conf import Positional, UseAppendAction, arg

from grammar import induce_many
from grammar.cli import exports, report, writers
from grammar.cli.mined import Mined
from grammar.cli.outputs import check_outputs
from grammar.cli.terminal import say, working
from grammar.inducing.methods import Method
from grammar.parsing.recoding import OtherTokensError
from grammar.reading.files import STANDARD_INPUT
from grammar.reading.options import Reading, Tokens
from grammar.reading.sources import Input, read, read_like
from grammar.render import dot
from grammar.render.quoting import counted
from grammar.render.text import Printer
from grammar.sequences.inputs import whole_number
from grammar.storage.atomic import write_atomically

Switch = Annotated[bool, arg(help_behavior_hint="")]
# Absent names are empty strings: tyro would take the word None, a fair name, for no value.
_Name = Annotated[str, arg(metavar="NAME", help_behavior_hint="")]
_Names = Annotated[
    UseAppendAction[tuple[str, ...]], arg(metavar="NAME", help_behavior_hint="(repeatable)")
]
_OutputPath = Annotated[str, arg(metavar="FILE", help_behavior_hint="")]
_Cap = Annotated[int | None, arg(metavar="N", help_behavior_hint="")]
_NewFile = Annotated[
    Positional[str],
    arg(metavar="FILE", help="It is read as the grammar's own input was. - is standard input."),
]
_SavedGrammar = Annotated[
    Positional[str], arg(metavar="GRAMMAR", help="A grammar that induce has saved.")
]


@dataclass(frozen=True)
class Induce:
    """Find the patterns that recur in files, or in standard input."""

    files: Annotated[
        Positional[tuple[str, ...]], arg(metavar="[FILE ...]", help_behavior_hint="")
    ] = ()
    """Text, tables, JSON, XES, FASTA and more, packed or not. - is standard input."""
    method: Method = "sequitur"
    """How to find the rules. sequitur is the classic, repair usually gives a smaller grammar, iggi
    aims at the fewest bits, and smallest searches for the fewest symbols."""
    k: Annotated[int, arg(metavar="N")] = 2
    """Keep only rules that are used at least this often."""
    mdl: Switch = False
    """Search for the shortest description, which drops chance repeats."""
    max_rules: _Cap = None
    """Keep at most this many rules."""
    max_length: _Cap = None
    """Allow no rule of more tokens than this."""
    tokens: Annotated[
        Tokens | None, arg(metavar="{bytes,chars,words,lines}", help_behavior_hint="")
    ] = None
    """What a token is in a plain file. The default is chars, or bytes for a binary file."""
    per_line: Switch = False
    """Make each line of a plain file a sequence."""
    column: _Names = ()
    """Read a table, and take the tokens from this column. Several make each token a tuple."""
    by: _Names = ()
    """Make a sequence for each value of this column or field, or each combination of several."""
    field: _Names = ()
    """Take the tokens from this field of JSON, such as call.name, or this attribute of XES."""
    order_by: _Names = ()
    """Sort each sequence by this column or field of numbers or times. A second breaks ties."""
    label: _Name = ""
    """Group the sequences by this column or field, which has one value for each, and find the
    patterns that differ between the groups."""
    encoding: Annotated[str, arg(metavar="E", help_behavior_hint="")] = ""
    """A Python codec, for text that is not UTF-8, UTF-16 or Windows-1252."""
    time_format: Annotated[str, arg(metavar="FORMAT", help_behavior_hint="")] = ""
    """How the times of --order-by are written, in the codes of strptime, if they are refused
    without it. The word number says that digits are no dates."""
    json: Switch = False
    """Print the routines and every rule as JSON, in place of the summary."""
    output: _OutputPath = ""
    """Save the grammar, for show, expand, encode, score and grammar.load."""
    html: _OutputPath = ""
    """Write a web page that draws the routines and rules over the input, which it contains."""
    dot: _OutputPath = ""
    """Write the rules as a Graphviz graph, for dot -Tsvg."""
    table: _OutputPath = ""
    """Write a row for each rule as CSV, with the comparison of --label."""

    def run(self) -> None:
        paths = self.files or (STANDARD_INPUT,)
        self._check(paths)
        flags = {name: value for name, value in vars(self).items() if hasattr(Reading, name)}
        with working("Reading"):
            names, sequences, labels, _, reading = read(paths, Reading(**flags), say)
        with working(f"Finding rules in {counted(sum(map(len, sequences)), 'token')}"):
            grammar = induce_many(
                sequences,
                method=self.method,
                k=self.k,
                mdl=self.mdl,
                max_rules=self.max_rules,
                max_length=self.max_length,
            )
        mined = Mined(grammar, names, reading)
        # Files come first, so that a closed pipe loses none of them.
        self._write_grammar(mined, paths, labels)
        with working("Ranking the rules"):
            table = grammar.table(labels) if self.table or self.json else {}
            if self.table:
                write_atomically(self.table, exports.table_csv(table))
            text = (
                exports.grammar_json(mined, table) if self.json else report.summary(mined, labels)
            )
        print(text)

    def _check(self, paths: tuple[str, ...]) -> None:
        whole_number(self.k, "--k", minimum=1)
        if self.max_rules is not None:
            whole_number(self.max_rules, "--max-rules", minimum=0)
        if self.max_length is not None:
            whole_number(self.max_length, "--max-length", minimum=1)
        flags = "output", "html", "dot", "table"
        check_outputs({f"--{flag}": getattr(self, flag) for flag in flags}, paths)

    def _write_grammar(
        self, mined: Mined, paths: tuple[str, ...], labels: list[Hashable] | None
    ) -> None:
        if self.output:
            write_atomically(self.output, mined.serialise())
        if self.html:
            with working("Drawing the page"):
                page = exports.page_html(mined, paths, labels, self.label)
            write_atomically(self.html, page)
        if self.dot:
            write_atomically(self.dot, dot.graph(mined.view, mined.names).encode())


@dataclass(frozen=True)
class Show:
    """Print a saved grammar: its summary, then every body."""

    grammar: _SavedGrammar

    def run(self) -> None:
        mined = Mined.load(self.grammar)
        with working("Ranking the rules"):
            text = report.summary(mined)
        print(text, end="\n\n")
        for line in Printer(mined.view).listing():
            print(line)


@dataclass(frozen=True)
class Expand:
    """Write out the input that a saved grammar came from."""

    grammar: _SavedGrammar

    def run(self) -> None:
        writers.write_input(Mined.load(self.grammar))


@dataclass(frozen=True)
class Encode:
    """Write a new file as the fewest tokens and rules of a saved grammar."""

    grammar: _SavedGrammar
    file: _NewFile

    def run(self) -> None:
        mined = Mined.load(self.grammar)
        names, sequences, *_ = _read_for(mined, self.file)
        with working("Encoding"), _refusing_other_tokens(self.file, self.grammar):
            encodings = [mined.grammar.encode(sequence) for sequence in sequences]
        writers.write_encodings(mined.view.spelling, names, encodings)
        if n_unknown := writers.count_unknown(mined.view.spelling, chain.from_iterable(encodings)):
            say(f"the grammar has never seen {n_unknown:,} of these tokens; they stay as they are")


@dataclass(frozen=True)
class Score:
    """Rank the sequences of a new file by how far they depart from a saved grammar's input."""

    grammar: _SavedGrammar
    file: _NewFile
    json: Switch = False
    """Print every sequence's bits, surprise and position as JSON."""

    def run(self) -> None:
        mined = Mined.load(self.grammar)
        names, sequences, *_ = _read_for(mined, self.file)
        with working("Scoring"), _refusing_other_tokens(self.file, self.grammar):
            scores = mined.grammar.score(sequences)
        if self.json:
            print(exports.scores_json(names, scores))
        else:
            print(report.scores(mined, names, sequences, scores))
        tokens = (token for sequence in sequences for token in writers.listed(sequence))
        if n_unknown := writers.count_unknown(mined.view.spelling, tokens):
            say(f"the grammar has never seen {n_unknown:,} of these tokens")


def _read_for(mined: Mined, path: str) -> Input:
    with working("Reading"):
        return read_like(path, mined.reading, mined.view.spelling.tokens, say)


@contextmanager
def _refusing_other_tokens(file: str, grammar: str) -> Iterator[None]:
    """The library's message for this is about how to call it from Python."""
    try:
        yield
    except OtherTokensError:
        raise ValueError(
            f"the tokens of {file} are of another kind than those of {grammar}; "
            "give a file in the form of the grammar's input, which `grammar expand` shows"
        ) from None
