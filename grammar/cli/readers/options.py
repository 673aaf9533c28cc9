"""The flags that say how files become sequences."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from tyro.conf import Suppress, arg

Tokens = Literal["bytes", "chars", "words", "lines"]
Format = Literal["", "fasta", "xes"]
DateOrder = Literal["", "day first", "month first"]
Switch = Annotated[bool, arg(help_behavior_hint="")]
# Absent names are empty strings: tyro would take the word None, a fair name, for no value.
_Name = Annotated[str, arg(metavar="NAME", help_behavior_hint="")]


@dataclass(frozen=True)
class Reading:
    tokens: Annotated[
        Tokens | None, arg(metavar="{bytes,chars,words,lines}", help_behavior_hint="")
    ] = None
    """What a token is in a plain file. The default is chars, or bytes for a binary file."""
    per_line: Switch = False
    """Make each line a sequence."""
    column: _Name = ""
    """Read a table, and take the tokens from this column."""
    by: _Name = ""
    """Make a sequence for each value of this column or field."""
    field: _Name = ""
    """Take the tokens from this field of JSON, such as call.name, or this attribute of XES."""
    order_by: _Name = ""
    """Sort each sequence by this column or field of numbers or times."""
    label: _Name = ""
    """Compare the sequences by this column or field, which has one value for each."""
    encoding: Annotated[str, arg(metavar="E", help_behavior_hint="")] = ""
    """The text encoding, where it is not UTF-8, UTF-16 or Windows-1252."""

    # No flags: what a grammar's input turned out to be, for a new file that does not show it.
    format: Suppress[Format] = ""
    date_order: Suppress[DateOrder] = ""
    # For a grammar that the library saved, or whose "source" is of version 1. Its tokens may have
    # spaces around them or an apostrophe before them, so those of a new file must keep theirs.
    verbatim: Suppress[bool] = False

    def check(self) -> None:
        if self.tokens not in (None, *get_args(Tokens)):
            raise ValueError(f"--tokens must be one of {', '.join(get_args(Tokens))}")
        if self.format not in get_args(Format) or self.date_order not in get_args(DateOrder):
            raise ValueError("it names an unknown format, or order of dates")
        if self.column and self.field:
            raise ValueError("--column is for tables and --field is for JSON; give only one")
        if (self.column or self.field) and (self.tokens or self.per_line):
            raise ValueError(
                "with --column or --field each value is a token; leave out --tokens and --per-line"
            )
        if self.per_line and self.tokens == "lines":
            raise ValueError("a line cannot be a token and a sequence; drop --per-line")
        if self.encoding and self.tokens == "bytes":
            raise ValueError("--tokens bytes decodes nothing; leave out --encoding")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"there is no text encoding {self.encoding!r}; try utf-8, latin-1 or shift_jis"
            ) from None

    def check_rows(self) -> None:
        """For every file but XES, which says by itself what its tokens and sequences are."""
        has_rows = self.column or self.field
        if self.by and not has_rows:
            raise ValueError("--by groups rows; add --column or --field to say what the tokens are")
        if self.order_by and not has_rows:
            raise ValueError(
                "--order-by sorts rows; add --column or --field to say what the tokens are"
            )
        if self.label and not (self.field or self.by):
            raise ValueError("--label compares sequences; add --field, or --column and --by")
