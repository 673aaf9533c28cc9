"""The subcommand `report`."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from agrl.config import Config
from agrl.storage import write_atomically
from agrl.study.report import figures
from agrl.study.report.aggregates import aggregates
from agrl.study.report.arms import Arm, games_of, group, shared_variant
from agrl.study.report.document import Block, Heading, Picture, to_html, to_markdown
from agrl.study.report.loading import Run, load_runs
from agrl.study.report.moves import most_used_macros, move_lengths
from agrl.study.report.per_game import improvements, learning_curves, scores
from agrl.study.report.published import SOURCES


def report(parser: ArgumentParser, arguments: list[str]) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", type=Path, nargs="+", help="a results table, or a folder of runs")
    add("--out", metavar="FOLDER", type=Path, default="runs/report", help="(default: %(default)s)")
    flags = parser.parse_args(arguments)

    blocks = list(_blocks(*load_runs(flags.paths)))
    pages = {"report.html": to_html(blocks).encode(), "report.md": to_markdown(blocks).encode()}
    pictures = {block.file_name: block.png for block in blocks if isinstance(block, Picture)}
    flags.out.mkdir(parents=True, exist_ok=True)
    for name, content in (pictures | pages).items():
        write_atomically(flags.out / name, content)
    print(*(flags.out / name for name in pages), sep="\n")


def _blocks(runs: list[Run], unfinished: list[Path]) -> Iterator[Block]:
    arms = group(runs)
    colours = figures.palette([arm.label for arm in arms])
    yield _overview(runs, arms)
    if unfinished:
        yield f"Unfinished, and left out: {', '.join(map(str, unfinished))}."
    yield from scores(arms, colours)
    yield from improvements(arms, colours)
    yield from aggregates(arms, colours)
    yield from learning_curves(arms, colours)
    yield from move_lengths(arms)
    yield from most_used_macros(arms)
    yield Heading("Published numbers")
    yield SOURCES


def _overview(runs: list[Run], arms: list[Arm]) -> str:
    presets = sorted({run.id.preset for run in runs})
    budgets = sorted({run.id.steps for run in runs})
    facts = [
        f"Runs: {len(runs)}",
        f"Games: {len(games_of(arms))}",
        f"Preset: {presets[0] if len(presets) == 1 else f'{Config.preset}, unless named'}",
        f"Steps: {' or '.join(f'{steps:,}' for steps in budgets)}",
    ]
    if shared := shared_variant([arm.recipe for arm in arms]):
        facts.append(f"In every run: {', '.join(shared)}")
    if caps := sorted({run.max_frames for run in runs if run.max_frames}):
        facts.append(f"Frames in an evaluation game: at most {' or '.join(f'{n:,}' for n in caps)}")
    return ". ".join(facts) + "."
