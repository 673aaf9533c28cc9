"""What `induce` and `show` say about a grammar, to people and to programs."""

import json
import shutil
import sys
from collections.abc import Iterator

import numpy as np
from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from grammar import Grammar
from grammar._core.bodies import Int64s
from grammar.cli.study import Study
from grammar.cli.writers import json_fallback, listed
from grammar.model import view_of
from grammar.render.quoting import clipped, counted, printable
from grammar.render.text import Printer

_RULES_SHOWN = 10
_SEQUENCES_SHOWN = 5
_PATTERN_WIDTH = 120
_NAME_WIDTH = 200
_WIDTH_IN_A_PIPE = 100


def as_json(study: Study) -> str:
    grammar = study.grammar
    rules = [
        {
            "id": rule.id,
            "expansion": listed(rule.expand()),
            "length": rule.length,
            "count": rule.count,
            "support": rule.support,
            "bits_saved": rule.bits_saved,
        }
        for rule in grammar.rules
    ]
    report = {
        "sequences": len(study.names),
        "names": study.names,
        "tokens": int(_lengths(grammar).sum()),
        "size": grammar.size,
        "bits": grammar.bits,
        "flat_bits": grammar.flat_bits,
        "sequence_bits": grammar.sequence_bits.tolist(),
        "rules": rules,
    }
    return json.dumps(report, default=json_fallback)


def summary(study: Study) -> str:
    is_terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if is_terminal else _WIDTH_IN_A_PIPE
    console = Console(
        width=width, force_terminal=is_terminal, markup=False, emoji=False, highlight=False
    )
    with console.capture() as captured:
        for part in _parts(study):
            console.print(part)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _parts(study: Study) -> Iterator[RenderableType]:
    grammar = study.grammar
    n_tokens, n_distinct = int(_lengths(grammar).sum()), study.view.bodies.n_terminals
    yield (
        f"{counted(n_tokens, 'token')} ({n_distinct:,} distinct) "
        f"in {counted(len(study.names), 'sequence')}"
    )
    yield (
        f"{counted(len(grammar.rules), 'rule')}, size {grammar.size:,}: "
        f"{grammar.bits:,.0f} bits, against {grammar.flat_bits:,.0f} with no rules"
    )
    if grammar.bits > grammar.flat_bits:
        yield "The rules cost more than they save; induce --mdl keeps only those that pay."
    for title, table in ("Top rules", _top_rules(grammar)), ("Most unusual", _unusual(study)):
        if table.row_count:
            yield Text(f"\n{title}", style="bold")
            yield table


def _top_rules(grammar: Grammar) -> Table:
    has_many = len(grammar.starts) > 1
    numbers = ["Length", "Uses", *["Sequences"] * has_many, "Bits saved"]
    table = _table(Column("Rule", style="cyan", no_wrap=True), *map(_numeric, numbers))
    table.add_column("Pattern", overflow="fold")
    printer = Printer(view_of(grammar), _PATTERN_WIDTH)
    for rule in grammar.top(_RULES_SHOWN):
        counts = (f"{n:,}" for n in [rule.length, rule.count, *[rule.support] * has_many])
        table.add_row(f"R{rule.id}", *counts, f"{rule.bits_saved:,.1f}", printer.preview(rule.id))
    return table


def _unusual(study: Study) -> Table:
    """The sequences that cost most above the mean rate, in units of the spread at their length.

    Total bits would pick the longest sequences, and bits per token the shortest.
    """
    numbers = map(_numeric, ["Tokens", "Bits", "Usual for the length"])
    table = _table(Column("Sequence", style="cyan", overflow="fold"), *numbers)
    bits, lengths = study.grammar.sequence_bits, _lengths(study.grammar)
    if len(bits) > 1:
        steps = lengths + 1  # the end marker costs bits too
        usual = steps * bits.sum() / steps.sum()
        ranking = np.argsort((usual - bits) / np.sqrt(steps), kind="stable")
        for i in ranking[(bits - usual >= 1)[ranking]][:_SEQUENCES_SHOWN]:
            name = clipped(printable(study.names[i]), _NAME_WIDTH)
            table.add_row(name, f"{lengths[i]:,}", f"{bits[i]:,.0f}", f"{usual[i]:,.0f}")
    return table


def _table(*columns: Column) -> Table:
    return Table(
        *columns,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        header_style="",
    )


def _numeric(title: str) -> Column:
    return Column(title, justify="right", no_wrap=True)


def _lengths(grammar: Grammar) -> Int64s:
    return view_of(grammar).sequence_lengths
