import base64
import html
import re

import pytest
from study.samples import TINY, result, write_run

import agrl
from agrl.cli import main
from agrl.errors import InputError
from agrl.study.report import figures
from agrl.study.report.arms import group
from agrl.study.report.loading import load_runs
from agrl.study.report.per_game import by_agent
from agrl.study.report.writing import write_report
from agrl.study.table import add_row

ATARI_WORDS = r"(?i)\b(atari|games?|human|paper|frames?|life|pong)\b"
LOW, HIGH = [1, 2, 1, 2], [8, 9, 8, 9]


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a report's time."""
    for name in ("aggregates", "chances", "game", "improvements"):
        monkeypatch.setattr(figures, name, lambda *_: b"")


def report(tmp_path, *paths):
    """The Markdown, with each paragraph on one line."""
    _, markdown = write_report(paths, tmp_path / "report")
    return re.sub(r"(?<=.)\n(?=[^\n|>!])", " ", markdown.read_text(encoding="utf-8"))


def table_of(tmp_path, *runs):
    for run in runs:
        add_row(tmp_path / "table.csv", result(**run), "")
    return tmp_path / "table.csv"


def runs_of(**arms):
    """From the seeds' scores, by source of macros and then by environment."""
    return [
        {"env": env, "macros": macros, "seed": seed, "score": score}
        for macros, envs in arms.items()
        for env, scores in envs.items()
        for seed, score in enumerate(scores)
    ]


def verdicts(text):
    return [line for line in text.splitlines() if line.startswith("**")]


def arms_of(tmp_path, *runs):
    return group(load_runs([table_of(tmp_path, *runs)])[0])


def test_a_report_from_run_folders(tmp_path):
    for run in runs_of(
        none={"Freeway": [7.4, 7.4], "Enduro": [0, 0]},
        grammar={"Freeway": [14.8, 29.6], "Enduro": [860.5, 860.5]},
    ):
        write_run(tmp_path / "runs", attempted_move_length=4.0 + run["seed"], **run)
    (write_run(tmp_path / "runs", seed=9) / "result.json").unlink()
    text = report(tmp_path, tmp_path / "runs")
    for line in [
        "| SAC | 0.125 (0.125 to 0.125) | 0.125 (0.125 to 0.125) |",
        "| AG-SAC | 1.000 (-0.588 to 2.588) | 0.875 (-0.713 to 2.463) |",
        "| Paper's SAC |  | 0.075 |",
        "| AG-SAC minus SAC | +0.875 (-0.713 to +2.463) | +0.750 (-0.838 to +2.338) "
        "| 1.00 (0.51 to 1.00) | 2 of 2 |",
        "| AG-SAC | 860.5 ± 0.0 (2) | 22.2 ± 10.5 (2) |",
        "| AG-SAC minus SAC | +860.5 (+0.0 to +860.5) | +14.8 (-79.2 to +108.8) |",
        "| Paper's AG-SAC | 30.1 | 13.2 |",
        "| Freeway | +200% | +199% |",
        "| Enduro |  | +3,756% |",
        "| Freeway | AG-SAC | 5.0 | 3.0 | 60% | 15.8 | 15.2 |",
        r"| Freeway | AG-SAC | UP \<b\>\| | 3 | 40.0% | 25% |",
    ]:
        assert line in text.splitlines()
    assert re.search("Unfinished, and left out: .*seed9", text)
    assert "at most 108,000" in text

    page = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    names = re.findall(r"!\[.*\]\((.*)\)", text)
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    pictures = [(tmp_path / "report" / name).read_bytes() for name in names]
    assert names == ["aggregates-1.png", "chances-1.png", "sac-Enduro.png", "sac-Freeway.png"]
    assert [base64.b64decode(s.removeprefix("data:image/png;base64,")) for s in sources] == pictures
    assert all(picture.startswith(b"\x89PNG") for picture in pictures)


@pytest.mark.parametrize(
    ("arms", "sentences"),
    [
        (
            {"none": {"A": LOW, "B": LOW}, "grammar": {"A": HIGH, "B": HIGH}},
            ["**AG-SAC leads across A and B.**", "interval supports", "survives leaving out any"],
        ),
        (
            {"none": {"A": LOW, "B": [*LOW[1:], 9]}, "grammar": {"A": HIGH, "B": [5, 6, 6, 7]}},
            ["Without A it is still first", "not supported"],
        ),
        (
            {
                "none": {"Freeway": LOW, "Enduro": [20, 21] * 2},
                "grammar": {"Freeway": [28, 29] * 2, "Enduro": [10, 11] * 2},
            },
            ["but the lead rests on Freeway.**", "Without Freeway, SAC leads."],
        ),
        (
            {"none": {"A": [1, 9]}, "grammar": {"A": [2, 9]}},
            ["**AG-SAC leads on A, but that may be chance.**", "does not support a lead over SAC."],
        ),
        (
            {"none": {"A": [0, 0, 16]}, "grammar": {"A": [9] * 3}, "repeat": {"A": [8] * 3}},
            ["+1.0 (+1.0 to +1.0)", "not support a lead over SAC.", "which may be chance"],
        ),
        (
            {"none": {"A": [5, 6] * 2}, "grammar": {"A": LOW}, "repeat": {"A": HIGH}},
            ["**SAC + repeat leads on A.**", "SAC is -4.0 (-5.0 to -3.0), a supported loss."],
        ),
        (
            {"none": {"A": [1]}, "grammar": {"A": [9]}},
            ["may be chance", "a difference of +8.0.", "has no interval"],
        ),
        ({"none": {"A": [0, 0]}, "grammar": {"A": [0, 0]}}, ["**No arm leads on A.**"]),
        ({"grammar": {"A": [3]}}, ["no other arm to compare with on A.** Its mean score is 3.0."]),
    ],
)
def test_the_opening_follows_the_runs(tmp_path, undrawn, arms, sentences):
    opening = report(tmp_path, table_of(tmp_path, *runs_of(**arms))).split("\n\n")[1]
    assert [sentence for sentence in sentences if sentence not in opening] == []


def test_arms_meet_only_on_games_that_both_played_and_that_share_a_scale(tmp_path, undrawn):
    runs = runs_of(
        none={"Pong": [1], "Qbert": [1], "Alien": [1], "Own-v0": [9]},
        grammar={"Pong": [5], "Qbert": [5], "Alien": [5], "Own-v0": [5]},
        repeat={"Pong": [9], "Qbert": [900]},
    )
    found = verdicts(report(tmp_path, table_of(tmp_path, *runs)))
    assert [re.match(r"\*\*(.*?),", line)[1] for line in found] == [
        "AG-SAC leads across 3 environments",
        "SAC + repeat leads across Pong and Qbert",
        "SAC leads on Own-v0",
    ]


def test_success_rates_decide_where_every_run_has_them(tmp_path, undrawn):
    arms = [("grammar", 0.75), ("none", 0.5), ("repeat", 0.25), ("random", 0.125), ("plain", 0)]
    for env, demos in [("MiniGrid-A-v0", "0123abcd"), ("MiniGrid-B-v0", "4567cdef")]:
        for macros, rate in arms:
            arm = {"macros": macros, "variant": f"demos={demos}"} if rate else {"macros": "none"}
            # The score and the final rate would rank the arms the other way round.
            numbers = {"mean_success_rate": rate, "success_rate": 1 - rate, "score": 1 - rate}
            for seed in (1, 2, 3):
                write_run(tmp_path / "runs", env=env, seed=seed, max_frames=None, **arm, **numbers)
    text = report(tmp_path, tmp_path / "runs")
    (opening,) = verdicts(text)
    assert opening.startswith("**AG-SAC with demonstrations leads across")
    assert "Their final success rates are 0.250 and 0.500." in opening
    assert re.findall(r"\| AG-SAC with demonstrations minus (.*?) \| (.*?) \|", text)[:4] == [
        ("SAC", "+0.750 (+0.750 to +0.750)"),
        ("SAC with demonstrations", "+0.250 (+0.250 to +0.250)"),
        ("SAC + repeat with demonstrations", "+0.500 (+0.500 to +0.500)"),
        ("SAC + random with demonstrations", "+0.625 (+0.625 to +0.625)"),
    ]
    assert re.findall(ATARI_WORDS, text) == []


def test_scores_decide_where_a_run_lacks_success_rates(tmp_path, undrawn):
    rated = {"env": "A", "score": 1, "success_rate": 1, "mean_success_rate": 1}
    text = report(tmp_path, table_of(tmp_path, rated, {"env": "A", "macros": "none", "score": 5}))
    assert "Its mean score is 5.0" in verdicts(text)[0]
    assert "Only some runs of A have success rates" in text


def test_a_table_of_another_environment_gets_only_what_it_can_fill(tmp_path, undrawn):
    text = report(tmp_path, table_of(tmp_path, {"env": "CartPole-v1", "macros": "none"}))
    assert re.findall("^## (.*)", text, re.MULTILINE) == ["Each environment"]
    assert "| CartPole-v1 | 1,234.5 (1) |" in text
    assert "Learning curves need run folders" in text
    assert re.findall(ATARI_WORDS, text) == []


def test_each_term_is_explained_once_in_the_section_that_first_uses_it(tmp_path, undrawn):
    scores = {"Pong": [1, 2], "Qbert": [1, 2]}
    for run in runs_of(none=scores, grammar=scores, repeat=scores):
        write_run(tmp_path / "runs", **run)
    text = report(tmp_path, tmp_path / "runs")
    for term in ["AG", "repeat", "interquartile mean", "move", "probability of improvement"]:
        note = rf"> - \*\*[^*\n]*\b{term}\*\*"
        first = next(part for part in text.split("\n## ") if re.search(rf"\b{term}\b", part))
        assert len(re.findall(note, first)) == len(re.findall(note, text)) == 1
    assert "random**" not in text


@pytest.mark.parametrize("name", ["<i>*a*</i>|![b](c) &lt; `$x^$` _d_ \\", "# a", "1. a", "- a"])
def test_a_users_text_stays_text(tmp_path, name):
    moves = [{"actions": [1, 1], "name": name, "chosen": 1, "abandoned": 0}]
    text = report(tmp_path, write_run(tmp_path, env=name, variant=f"k={name}", moves=moves))
    page = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    cells = [html.unescape(cell) for cell in re.findall("<td>([^<]*)</td>", page)]
    assert cells[-3:] == [name, "AG-SAC", name]
    assert f"In every run: k={name}." in html.unescape(page)
    assert (page.count("<img"), page.count("<i>"), text.count("\n# ")) == (1, 0, 0)


def test_a_real_run_and_its_row_count_once(tmp_path, undrawn):
    trained = agrl.train(agrl.Config("hanoi", steps=60, out=tmp_path / "run", overrides=TINY))
    text = report(tmp_path, table_of(tmp_path, trained), tmp_path / "run", tmp_path)
    assert "covers 1 run of 60 steps" in text
    assert float(re.search(r"\| hanoi \| (\S+) \(1\)", text)[1]) == pytest.approx(
        trained["score"], abs=0.05
    )
    assert "run folders" not in text


@pytest.mark.parametrize("names", [("qbert", "Qbert"), ("Own-v0", "OWN-V0")])
def test_names_that_differ_in_case_are_one_game(tmp_path, names):
    (arm,) = arms_of(tmp_path, *({"env": name, "seed": seed} for seed, name in enumerate(names)))
    assert [len(runs) for runs in arm.runs.values()] == [2]


def test_each_variant_is_set_against_the_nearest_base(tmp_path):
    (results,) = by_agent(
        arms_of(
            tmp_path,
            {"env": "A", "macros": "none", "score": 100},
            {"env": "A", "macros": "none", "variant": "n_step=3", "score": 200},
            {"env": "A", "macros": "none", "steps": 5, "score": 1},
            {"env": "A", "variant": "hindsight=False n_step=3", "score": 300},
            {"env": "A", "variant": "hindsight=False", "score": 300},
        )
    )
    assert [gains.by_game for gains in results.gains] == [{"A": 2}, {"A": 0.5}]


@pytest.mark.parametrize(
    ("variants", "label"),
    [
        (["", "torso=a"], "AG-SAC (frozen torso)"),
        (["torso=a", "torso=b"], "AG-SAC (torso=b)"),
        (["demos=0123abcd", "demos=4567cdef"], "AG-SAC with demonstrations 4567cdef"),
    ],
)
def test_an_input_is_named_only_where_there_are_several(tmp_path, variants, label):
    assert arms_of(tmp_path, *({"variant": variant} for variant in variants))[-1].label == label


@pytest.mark.parametrize("rated", [False, True])
def test_the_points_of_the_curves(tmp_path, rated):
    rates = {"success_rate": 0.5, "mean_success_rate": 0.25} if rated else {}
    folders = [write_run(tmp_path, seed=seed, score=seed, **rates) for seed in (1, 2)]
    with (folders[0] / "metrics.jsonl").open("a") as file:
        file.write('{"event": "episode", "step": 5000, "score": 20}\n')
    (results,) = by_agent(group(load_runs(folders)[0]))
    assert list(results.panels[0].curves.values()) == [
        {"AG-SAC": {100_000: [0.5, 0.5] if rated else [1, 2]}},
        {"AG-SAC": {5_000: [15, 10]}},
    ]


def test_the_command_names_the_pages(tmp_path, undrawn, capsys):
    out = tmp_path / "report"
    assert main(["report", str(table_of(tmp_path, {})), "--out", str(out)]) == 0
    assert capsys.readouterr().out.split() == [str(out / "report.html"), str(out / "report.md")]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda root: [root / "nowhere"], "there is no"),
        (lambda root: [root], "no finished run"),
        (lambda root: [write_run(root), table_of(root, {"score": 5})], "1234.5 in"),
        (lambda root: [write_run(root, score="high")], "is damaged"),
        (lambda root: [write_run(root, moves=None)], "is damaged"),
        (lambda root: [write_run(root, seed=float("inf"))], "result.json is damaged"),
        (lambda root: [write_run(root, mixed_macro_share=10**400)], "result.json is damaged"),
        (lambda root: [write_run(root, mean_success_rate=85)], "not between 0 and 1"),
        (lambda root: [write_run(root) / "result.json"], "a results table is a CSV file"),
    ],
)
def test_bad_input_writes_no_report(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        write_report(make(tmp_path), tmp_path / "report")
    assert not (tmp_path / "report").exists()
