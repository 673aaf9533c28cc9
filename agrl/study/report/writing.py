"""From paths to the files of a report, which replace only those of an earlier report."""

import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agrl.errors import InputError
from agrl.formats import write_atomically
from agrl.study.identity import slug
from agrl.study.report import figures
from agrl.study.report.arms import UNNAMED_PRESET, games_of, group, runs_of, shared_settings
from agrl.study.report.comparisons import compare
from agrl.study.report.figures import SOFTWARE
from agrl.study.report.loading import Run, load_runs
from agrl.study.report.measures import kind_of
from agrl.study.report.per_game import best_seeds, by_agent
from agrl.study.report.published import PUBLISHED
from agrl.study.report.rendering import to_html, to_markdown

PAGE, MARKDOWN = "report.html", "report.md"


def write_report(paths: Sequence[Path], out: Path) -> list[Path]:
    """Report on results tables and run folders, and return the paths of the two pages in `out`."""
    markdown, pictures = to_markdown(_context(*load_runs(paths)))
    write_files(out, {PAGE: to_html(markdown, pictures), MARKDOWN: markdown}, pictures)
    return [out / PAGE, out / MARKDOWN]


def _context(runs: list[Run], unfinished: list[Path]) -> dict[str, Any]:
    """All that the templates can use."""
    arms = group(runs)
    games = games_of(arms)
    atari = [game for game in games if game in PUBLISHED]
    rated = {run.id.env for run in runs if "mean_success_rate" in run.numbers}
    frames = {run.numbers.get("max_frames", 0) for run in runs if run.id.env in atari}
    return {
        "runs": runs,
        "arms": arms,
        "unfinished": unfinished,
        "games": games,
        "atari": atari,
        "noun": "game" if atari == games else "environment",
        "partly_rated": sorted(game for game in rated if kind_of(game, arms) != "success"),
        "frame_limits": [] if 0 in frames else sorted(frames),
        "shared_settings": shared_settings([arm.id for arm in arms]),
        "default_preset": UNNAMED_PRESET,
        "comparisons": compare(arms),
        "agents": by_agent(arms),
        "best_seeds": best_seeds(arms),
        "figures": figures,
        "colours": figures.palette(arms),
        "slug": slug,
        "runs_of": runs_of,
    }


def write_files(out: Path, pages: Mapping[str, str], pictures: Mapping[str, bytes]) -> None:
    files = {**pictures, **{name: _sealed(text.encode()) for name, text in pages.items()}}
    if foreign := [
        name for name in files if os.path.lexists(out / name) and not _is_ours(out / name)
    ]:
        raise InputError(
            f"{out / foreign[-1]} is not as agrl report wrote it, and would be overwritten; "
            "move it away, or choose another --out"
        )
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(out / name, content)


def _sealed(text: bytes) -> bytes:
    """With a last line that an edit of the rest makes untrue."""
    return text + f"\n<!-- {SOFTWARE} {zlib.crc32(text):08x} -->\n".encode()


def _is_ours(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    if path.name not in (PAGE, MARKDOWN):
        return f"tEXtSoftware\0{SOFTWARE}".encode() in content
    text = content.replace(b"\r\n", b"\n")  # as git may leave it
    return _sealed(text.rpartition(f"\n<!-- {SOFTWARE} ".encode())[0]) == text
