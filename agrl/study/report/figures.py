"""The pictures, as PNG. Each is as narrow as a phone, and a wider page sets them side by side."""

import io
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from statistics import fmean, stdev

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter

from agrl.study.report.arms import Arm
from agrl.study.report.comparisons import Comparison
from agrl.study.report.per_game import Curves, Gains, Panel
from agrl.study.statistics import Estimate

Palette = Mapping[str, str]  # a colour for each label

_COLOURS = (  # the first seven stay apart under the common kinds of colour blindness
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#332288", "#e69f00", "#56b4e9"),
    *("#882255", "#999933", "#6b3e26", "#000000", "#aa44cc"),
)
_GREY = "#8a919e"
_WIDTH = 3.8  # in inches, as are the heights
_CURVE_HEIGHT = 1.5
_LINE_LENGTH = 46  # characters
_STYLE = mpl.rc_context(
    {
        "font.size": 9,
        "text.parse_math": False,
        "axes.titlesize": 9,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.axisbelow": True,
        "grid.color": "#e4e7ec",
        "figure.constrained_layout.use": True,
    }
)


def palette(arms: Sequence[Arm]) -> Palette:
    """A colour for each arm. Any other label is a published number, and is grey."""
    return defaultdict(lambda: _GREY, zip([arm.label for arm in arms], cycle(_COLOURS)))


@_STYLE
def aggregates(comparison: Comparison, colours: Palette) -> bytes:
    """For each measure and arm, a mark for the estimate on a bar for its interval."""
    labels = [arm.label for arm in comparison.arms]
    figure, charts = _figure([_rows_height(labels)] * len(comparison.measures))
    for axes, (measure, estimates) in zip(charts, comparison.estimates.items(), strict=True):
        for row, (arm, estimate) in enumerate(estimates.items()):
            _draw_interval(axes, row, estimate, colours[arm.label])
        _name_rows(axes, labels, measure.name.capitalize())
    return _png(figure)


@_STYLE
def chances(comparison: Comparison, colours: Palette) -> bytes:
    """For each pair of arms, the probability of improvement, in the colour of the second."""
    labels = [f"{pair.arm.label} beats {pair.other.label}" for pair in comparison.pairs]
    figure, (axes,) = _figure([_rows_height(labels)])
    for row, pair in enumerate(comparison.pairs):
        _draw_interval(axes, row, pair.chance, colours[pair.other.label])
    axes.axvline(0.5, color=_GREY, linestyle="--", linewidth=1, zorder=1)
    _name_rows(axes, labels, "Probability of improvement")
    axes.set(xlim=(-0.02, 1.02), xticks=np.linspace(0, 1, 5))
    return _png(figure)


@_STYLE
def game(panel: Panel, colours: Palette) -> bytes:
    """A bar for each arm's mean and a dot for each seed, which serve the curves as a legend."""
    labels = list(panel.seeds)
    figure, (axes, *charts) = _figure([_rows_height(labels)] + [_CURVE_HEIGHT] * len(panel.curves))
    for row, (label, seeds) in enumerate(panel.seeds.items()):
        axes.barh(row, fmean(seeds), height=0.3, color=colours[label], alpha=0.45)
        if len(seeds) > 1:
            axes.plot(seeds, [row] * len(seeds), "o", color=colours[label], markersize=3.5)
    _name_rows(axes, labels, f"{panel.game}: {panel.quantity}")
    for chart, (title, curves) in zip(charts, panel.curves.items(), strict=True):
        _draw_curves(chart, curves, colours)
        chart.set_title(title)
    return _png(figure)


@_STYLE
def improvements(gains: Gains, colours: Palette) -> bytes:
    """One arm's gain in each game, the largest first."""
    games = sorted(gains.by_game, key=lambda game: -gains.by_game[game])
    labels = [f"{game}: {gains.by_game[game]:+,.0%}" for game in games]
    figure, (axes,) = _figure([_rows_height(labels)])
    widths = [gains.by_game[game] for game in games]
    axes.barh(range(len(games)), widths, height=0.3, color=colours[gains.arm])
    _name_rows(axes, labels, f"Improvement of {gains.label}")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0%}"))
    return _png(figure)


def _figure(heights: list[float]) -> tuple[Figure, list[Axes]]:
    """Charts of these heights, one above the other, with room for their titles and scales."""
    figure = Figure(figsize=(_WIDTH, sum(heights) + 0.65 * len(heights)))
    charts = figure.subplots(len(heights), height_ratios=heights, squeeze=False)
    return figure, list(charts.flat)


def _draw_interval(axes: Axes, row: int, estimate: Estimate, colour: str) -> None:
    if estimate.interval is not None:
        low, high = estimate.interval
        axes.barh(row, high - low, height=0.3, left=low, color=colour, alpha=0.45)
    axes.plot(estimate.value, row, "D", color=colour, markersize=5)
    axes.use_sticky_edges = False


def _draw_curves(axes: Axes, curves: Curves, colours: Palette) -> None:
    for label, by_step in curves.items():
        steps, colour = sorted(by_step), colours[label]
        mean = np.array([fmean(by_step[step]) for step in steps])
        spread = [stdev(by_step[step]) if len(by_step[step]) > 1 else 0 for step in steps]
        axes.plot(steps, mean, "o-", color=colour, markersize=3, linewidth=1.5)
        axes.fill_between(steps, mean - spread, mean + spread, color=colour, alpha=0.15, lw=0)
    axes.set_xlim(left=0)
    axes.set_xlabel("Steps")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="y")


def _name_rows(axes: Axes, labels: list[str], title: str) -> None:
    """Names go above their rows, since beside them they would take most of the width."""
    backing = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    for row, label in enumerate(labels):
        place = axes.get_yaxis_transform()
        axes.text(0.01, row - 0.2, _wrapped(label), transform=place, va="bottom", bbox=backing)
    axes.set_title(textwrap.fill(title, _LINE_LENGTH - 6))  # bold letters are wider
    axes.set(yticks=[], ylim=(len(labels) - 0.7, -0.75))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(axis="x")


def _wrapped(label: str) -> str:
    return textwrap.fill(label, _LINE_LENGTH, break_on_hyphens=False)


def _rows_height(labels: list[str]) -> float:
    lines = max(len(_wrapped(label).splitlines()) for label in labels)
    return len(labels) * (0.08 + 0.27 * lines)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=200, metadata={"Software": None})
    return buffer.getvalue()
