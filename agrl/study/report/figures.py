"""The pictures. Each function takes plain numbers by label, and gives a PNG."""

import io
import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter

from agrl.study.report.statistics import Estimate

Palette = Mapping[str, str]  # a colour for each arm's label; published numbers have none

_COLOURS = (  # the first seven stay apart under the common kinds of colour blindness
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288"),
    *("#882255", "#999933", "#6b3e26", "#000000", "#aa44cc"),
)
_PUBLISHED = "#8a919e"
_PANELS_ACROSS = 3
_STYLE = mpl.rc_context(
    {
        "font.size": 9,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e4e7ec",
        "figure.constrained_layout.use": True,
    }
)


def palette(labels: Sequence[str]) -> Palette:
    return {label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(labels)}


@_STYLE
def curves(games: Mapping[str, Mapping[str, Mapping[int, list[float]]]], colours: Palette) -> bytes:
    """For each game and arm, the seeds' scores at each step."""
    labels = [label for label in colours if any(label in arms for arms in games.values())]
    figure = Figure()
    for axes, arms in zip(_panels(figure, list(games), 3.4, 2.5), games.values(), strict=True):
        for label, by_step in arms.items():
            steps = sorted(by_step)
            mean = np.array([fmean(by_step[step]) for step in steps])
            spread = [stdev(by_step[step]) if len(by_step[step]) > 1 else 0 for step in steps]
            axes.plot(steps, mean, "o-", color=colours[label], markersize=3, linewidth=1.5)
            axes.fill_between(
                steps, mean - spread, mean + spread, color=colours[label], alpha=0.15, linewidth=0
            )
        axes.set_xlim(left=0)
        axes.set_xlabel("Steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(axis="y")
    _legend(figure, labels, colours)
    return _png(figure)


@_STYLE
def scores(games: Mapping[str, Mapping[str, list[float]]], colours: Palette) -> bytes:
    """For each game and arm, a bar for the mean and a dot for each seed."""
    present = dict.fromkeys(label for arms in games.values() for label in arms)
    labels = [label for label in colours if label in present]
    labels += [label for label in present if label not in colours]
    figure = Figure()
    panels = _panels(figure, list(games), 2.7, 0.7 + _row_height(labels) * len(labels))
    for index, (axes, arms) in enumerate(zip(panels, games.values(), strict=True)):
        for label, seeds in arms.items():
            row, colour = labels.index(label), colours.get(label, _PUBLISHED)
            axes.barh(row, fmean(seeds), height=0.7, color=colour, alpha=0.45)
            if label in colours:
                axes.plot(seeds, [row] * len(seeds), "o", color=colour, markersize=3.5)
        _name_rows(axes, labels, shown=index % _PANELS_ACROSS == 0)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    figure.set_figwidth(figure.get_figwidth() + _label_width(labels))
    return _png(figure)


@_STYLE
def improvements(arms: Mapping[str, Mapping[str, float]], colours: Palette) -> bytes:
    """For each arm and game, the gain as a fraction. The first arm's gains order the games."""
    games = list(
        dict.fromkeys(
            game for gains in arms.values() for game in sorted(gains, key=gains.__getitem__)[::-1]
        )
    )
    figure = Figure(figsize=(7.5, 0.8 + len(games) * (0.12 + 0.16 * len(arms))))
    axes = figure.add_subplot()
    thickness = 0.8 / len(arms)
    for index, (label, gains) in enumerate(arms.items()):
        rows = [games.index(game) - 0.4 + (index + 0.5) * thickness for game in gains]
        percents = [100 * gain for gain in gains.values()]
        bars = axes.barh(rows, percents, thickness, color=colours.get(label, _PUBLISHED))
        axes.bar_label(bars, fmt="{:+,.0f}%", padding=3, fontsize=7.5)
    axes.set_xscale("symlog", linthresh=100)
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}%"))
    axes.set_xlabel("Improvement over the base agent (logarithmic beyond 100%)")
    axes.axvline(0, color="black", linewidth=0.8)
    _name_rows(axes, games)
    _legend(figure, list(arms), colours)
    return _png(figure)


@_STYLE
def intervals(statistics: Mapping[str, Mapping[str, Estimate]], colours: Palette) -> bytes:
    """For each statistic and arm, a mark for the estimate on a bar for its interval."""
    labels = list(dict.fromkeys(label for arms in statistics.values() for label in arms))
    figure = Figure()
    panels = _panels(figure, list(statistics), 3.2, 0.9 + _row_height(labels) * len(labels))
    for index, (axes, arms) in enumerate(zip(panels, statistics.values(), strict=True)):
        for label, (value, interval) in arms.items():
            row, colour = labels.index(label), colours.get(label, _PUBLISHED)
            if interval is not None:
                low, high = interval
                axes.barh(row, high - low, 0.6, left=low, color=colour, alpha=0.45)
            axes.plot(value, row, "D", color=colour, markersize=5)
        axes.use_sticky_edges = False
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.set_xlabel("Human-normalised score")
        _name_rows(axes, labels, shown=index == 0)
        if index > 0:
            axes.sharex(figure.axes[0])
            axes.autoscale(axis="x")
    figure.set_figwidth(figure.get_figwidth() + _label_width(labels))
    return _png(figure)


def _panels(figure: Figure, titles: list[str], width: float, height: float) -> Iterator[Axes]:
    columns = min(len(titles), _PANELS_ACROSS)
    rows = math.ceil(len(titles) / columns)
    scale = 1.6 if len(titles) == 1 else 1
    figure.set_size_inches(columns * width * scale, rows * height * math.sqrt(scale))
    for index, title in enumerate(titles, 1):
        yield figure.add_subplot(rows, columns, index, title=title)


def _name_rows(axes: Axes, labels: list[str], shown: bool = True) -> None:
    axes.set_yticks(range(len(labels)), [_wrapped(label) if shown else "" for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _wrapped(label: str) -> str:
    return textwrap.fill(label, 44, break_on_hyphens=False)


def _row_height(labels: list[str]) -> float:
    return 0.06 + 0.16 * max(len(_wrapped(label).splitlines()) for label in labels)


def _label_width(labels: list[str]) -> float:
    return 0.07 * max(len(line) for label in labels for line in _wrapped(label).splitlines())


def _legend(figure: Figure, labels: list[str], colours: Palette) -> None:
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (_label_width(labels) + 0.7))))
    patches = [Patch(color=colours.get(name, _PUBLISHED), label=_wrapped(name)) for name in labels]
    figure.legend(handles=patches, loc="outside upper center", ncols=columns, frameon=False)
    rows = math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + 0.1 + rows * _row_height(labels))


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=200, metadata={"Software": None})
    return buffer.getvalue()
