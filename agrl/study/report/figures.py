"""The pictures, as PNG. Each is as narrow as a phone, and a wider page sets them side by side."""

import io
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import cycle
from statistics import fmean

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter

from agrl.study.report.arms import Arm
from agrl.study.report.comparisons import Comparison
from agrl.study.report.per_game import Curves, Gains, Panel
from agrl.study.statistics import Estimate
from agrl.study.text import escaped, in_a_line

SOFTWARE = "agrl report"  # in each picture's metadata

Palette = Mapping[str, str]  # a colour for each label

_COLOURS = (  # the first seven stay apart under the common kinds of colour blindness
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#332288", "#e69f00", "#56b4e9"),
    *("#882255", "#999933", "#6b3e26", "#000000", "#aa44cc"),
)
_GREY = "#8a919e"
_FONT = "DejaVu Sans"  # it comes with matplotlib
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
    # The number goes first, since it would be turned round after a name in Arabic or Hebrew.
    labels = [f"{gains.by_game[game]:+,.0%} on {game}" for game in games]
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
        mean = [fmean(by_step[step]) for step in steps]
        worst, best = ([end(by_step[step]) for step in steps] for end in (min, max))
        axes.plot(steps, mean, "o-", color=colour, markersize=3, linewidth=1.5)
        axes.fill_between(steps, worst, best, color=colour, alpha=0.15, lw=0)
    axes.set_xlim(left=0)
    axes.set_ylim(_possible(axes.get_ylim(), *axes.dataLim.intervaly))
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
    axes.set_title(_wrapped(title, _LINE_LENGTH - 6))  # bold letters are wider
    axes.set_xlim(_possible(axes.get_xlim(), *axes.dataLim.intervalx))
    axes.set(yticks=[], ylim=(len(labels) - 0.7, -0.75))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(axis="x")


def _possible(view: tuple[float, float], least: float, most: float) -> tuple[float, float]:
    """The view, without margins that would show a negative score, or a rate above 1."""
    if least < 0:
        return view
    return max(view[0], 0), 1 if most == 0 or most <= 1 < view[1] else view[1]


def _wrapped(label: str, length: int = _LINE_LENGTH) -> str:
    """In lines that fit. A character that no font has is written as an escape, and not as a box."""
    text = "".join(char if _font_with(char) else escaped(char) for char in in_a_line(label))
    is_wide = any(unicodedata.east_asian_width(char) in "WF" for char in text)
    return textwrap.fill(text, length // 2 if is_wide else length, break_on_hyphens=False)


@cache
def _font_with(char: str) -> str | None:
    """The first of this machine's fonts that can draw it. Last Resort has only boxes."""
    fonts = sorted(fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name))
    real = (font for font in fonts if not font.name.startswith("Last Resort"))
    found = (font.name for font in real if get_font(font.fname).get_char_index(ord(char)))
    return _FONT if char.isascii() else next(found, None)


def _rows_height(labels: list[str]) -> float:
    lines = max(len(_wrapped(label).splitlines()) for label in labels)
    return len(labels) * (0.08 + 0.27 * lines)


def _png(figure: Figure) -> bytes:
    for text in figure.findobj(Text):
        fonts = dict.fromkeys([_FONT, *map(_font_with, text.get_text())])
        text.set_fontfamily([font for font in fonts if font])
    for line in figure.findobj(Line2D):
        line.set(clip_on=False, in_layout=False)  # a mark at the end of a scale stays whole
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=200, metadata={"Software": SOFTWARE})
    return buffer.getvalue()
