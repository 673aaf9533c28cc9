"""The rules as a Graphviz graph, with an edge from each body to the rules that it names."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grammar._core.bodies import Bodies, Int32s
from grammar.render.quoting import clipped, counted, printable
from grammar.render.text import TIMES, Printer
from grammar.sequences.view import GrammarView

_LABEL_WIDTH = 40
# More sequences than this share one node, or their edges would hide the rules.
_MAX_START_NODES = 20


def graph(view: GrammarView, names: Sequence[str] = ()) -> str:
    bodies = view.bodies
    lines = [
        "rankdir=LR",
        'node [shape=box, style="rounded,filled", fillcolor="#e8eefc", fontname=monospace]',
        'edge [color="#667085", fontname=monospace]',
    ]
    for node, label, symbols in _nodes(bodies, Printer(view, _LABEL_WIDTH), names):
        colour = ', fillcolor="#fdf0d5"' if node.startswith("S") else ""
        lines.append(f'{node} [label="{_left_aligned(label)}"{colour}]')
        rules = symbols[symbols >= bodies.n_terminals] - bodies.n_terminals
        # A generator lets Ctrl-C through, which counting a list of millions does not.
        for rule, uses in Counter(rule for rule in rules.data).items():
            lines.append(f"{node} -> R{rule}" + f' [label="{TIMES}{uses}"]' * (uses > 1))
    return "digraph grammar {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _nodes(
    bodies: Bodies, printer: Printer, names: Sequence[str]
) -> Iterator[tuple[str, list[str], Int32s]]:
    """Each node's name, the lines of its label, and the symbols that it stands for."""
    if bodies.n_starts > _MAX_START_NODES:
        symbols = bodies.symbols[bodies.offsets[bodies.n_rules] :]
        yield "S", [counted(bodies.n_starts, "sequence")], symbols
    else:
        for start in range(bodies.n_starts):
            body = bodies.n_rules + start
            title = [clipped(printable(names[start]), _LABEL_WIDTH)] if names else []
            node = printer.name(body)
            yield node, [*title, f"{node} -> {printer.short_body(body)}"], bodies.body(body)
    for rule, preview in printer.previews(range(bodies.n_rules)).items():
        label = [f"R{rule} -> {printer.short_body(rule)}"]
        if printer.is_nested(rule):
            label.append(f"= {preview}")
        yield f"R{rule}", label, bodies.body(rule)


def _left_aligned(lines: list[str]) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return "".join(f"{line.translate(escapes)}\\l" for line in lines)
