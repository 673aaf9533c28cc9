"""How files and frames become sequences: the arguments of `read`, and the command's flags."""

from dataclasses import dataclass
from typing import Literal, get_args

Tokens = Literal["bytes", "chars", "words", "lines"]
Format = Literal["", "fasta", "xes"]
DateOrder = Literal["", "day first", "month first"]


@dataclass(frozen=True)
class Reading:
    tokens: Tokens | None = None
    per_line: bool = False
    column: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    field: tuple[str, ...] = ()
    order_by: tuple[str, ...] = ()
    label: str = ""
    encoding: str = ""
    time_format: str = ""

    # What a grammar's input turned out to be, for a new file that does not show it.
    format: Format = ""
    date_order: DateOrder = ""
    # For a grammar that the library saved, or whose "source" is of version 1. Its tokens may have
    # spaces around them or an apostrophe before them, so those of a new file must keep theirs.
    verbatim: bool = False
    # For a "source" before version 3, to which any list was a sequence and XES's nan a token.
    literal: bool = False

    @property
    def names(self) -> list[str]:
        """Every column or field in use: those of the tokens, --by, --order-by and --label."""
        return [*self.column, *self.field, *self.by, *self.order_by, *filter(None, [self.label])]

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
        if self.time_format and not self.order_by:
            raise ValueError("--time-format is for the times that sort the rows; add --order-by")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"there is no text encoding {self.encoding!r}; try utf-8, latin-1 or shift_jis"
            ) from None

    def check_rows(self) -> None:
        """For every file but XES, which says by itself what its tokens and sequences are."""
        if self.column or self.field:
            return
        if self.by or self.order_by:
            use = "--by groups" if self.by else "--order-by sorts"
            raise ValueError(f"{use} rows; add --column or --field to say what the tokens are")
        if self.label:
            raise ValueError("--label compares sequences; add --field, or --column and --by")
