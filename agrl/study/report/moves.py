"""The sections on how macros were used, each for the best seed of a game as in the paper."""

from collections.abc import Iterator

from agrl.study.report.arms import Arm, games_of
from agrl.study.report.document import Block, Heading, Table
from agrl.study.report.loading import Run
from agrl.study.report.published import PUBLISHED

_MACROS_SHOWN = 3


def move_lengths(arms: list[Arm]) -> Iterator[Block]:
    rows = []
    for arm, run in _best_runs(arms):
        if run.move_lengths is not None:
            attempted, executed = run.move_lengths
            ours = (f"{attempted:.1f}", f"{executed:.1f}", f"{executed / attempted:.0%}")
            rows.append([run.id.env, arm.label, *ours, *_published_lengths(run)])
    if rows:
        yield Heading("Move lengths")
        yield (
            "Mean steps of a move in the best seed's final evaluation, as in the paper's Table 6. "
            "Abandon Ship, a lost life or the game's end cuts a move short."
        )
        header = ["Game", "Agent", "Attempted", "Executed", "Executed / attempted"]
        yield Table([*header, "Paper's attempted", "Paper's executed"], rows, text_columns=2)


def most_used_macros(arms: list[Arm]) -> Iterator[Block]:
    best = list(_best_runs(arms))
    if not best:
        return
    yield Heading("The macros most used")
    if missing := sum(not run.moves for _, run in best):
        yield f"This needs run folders, and {missing} of {len(best)} best seeds came without one."
    rows = [[run.id.env, arm.label, *row] for arm, run in best if run.moves for row in _top(run)]
    if rows:
        yield f"Up to {_MACROS_SHOWN} for each game, from the best seed's final evaluation."
        header = ["Game", "Agent", "Macro", "Length", "Share of moves", "Abandoned"]
        yield Table(header, rows, text_columns=3)


def _best_runs(arms: list[Arm]) -> Iterator[tuple[Arm, Run]]:
    for game in games_of(arms):
        for arm in arms:
            if arm.recipe.macros != "none" and game in arm.runs:
                yield arm, arm.best(game)


def _published_lengths(run: Run) -> list[str]:
    if run.id.env not in PUBLISHED or (run.id.agent, run.id.macros) != ("sac", "grammar"):
        return ["", ""]
    row = PUBLISHED[run.id.env]
    return [f"{row[f'{kind}_move_length']:.1f}" for kind in ("attempted", "executed")]


def _top(run: Run) -> list[list[str]]:
    total = sum(move.chosen for move in run.moves)
    used = [move for move in run.moves if move.length > 1 and move.chosen > 0]
    used.sort(key=lambda move: -move.chosen)
    rows = [
        [name, str(length), f"{chosen / total:.1%}", f"{abandoned / chosen:.0%}"]
        for name, length, chosen, abandoned in used[:_MACROS_SHOWN]
    ]
    return rows or [["No macro was chosen", "", "", ""]]
