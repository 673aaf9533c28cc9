"""The subcommands `train`, `resume` and `evaluate`.

Each imports torch only once its arguments are read, so that help and mistakes are answered at once.
"""

import json
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from agrl import terminal
from agrl.config import Config

_DEVICE_HELP = "a torch device, or auto for CUDA where there is one"


def train(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.argument_default = SUPPRESS  # Config has the defaults
    add, switch = parser.add_argument, BooleanOptionalAction
    add("env", metavar="ENV", help="an Atari game, hanoi, a gymnasium id, or module:Id")
    add("--agent", metavar="sac|ddqn", help="the learner (default: sac)")
    add("--preset", metavar="fast|paper", help="the settings to start from (default: fast)")
    add("--macros", metavar="grammar|none|repeat|random|FILE", help="(default: grammar)")
    add("--steps", metavar="N", help="the budget in primitive steps")
    add("--seed", metavar="N", type=int, help="(default: 0)")
    add("--eval-episodes", metavar="N", help="games in the final evaluation")
    add("--device", metavar="D", help=f"{_DEVICE_HELP} (default: auto)")
    add("--out", metavar="FOLDER", type=Path, help="the run folder (default: a new one in runs/)")
    add("--rounds", metavar="N", help="how many times to look for macros")
    add("--hindsight", action=switch, help="Hindsight Action Replay")
    add("--balanced-replay", action=switch, help="give each action an equal share of a batch")
    add("--abandon-z", metavar="Z|None", help="the threshold of Abandon Ship; None turns it off")
    add("--transfer", action=switch, help="keep the networks when macros arrive")
    add("--torso", metavar="FOLDER", help="load and freeze the torso of an earlier run")
    add(
        "--set",
        metavar="KEY=VALUE",
        type=_assignment,
        nargs="+",
        action="extend",
        help="any setting in docs/training.md, or env.NAME for an argument of the environment",
    )
    flags = vars(parser.parse_args(arguments))
    overrides = dict(flags.pop("set", []))

    from agrl.plan import resolve

    plan = resolve(Config(**flags, overrides=overrides))

    from agrl import runner

    with terminal.showing_progress() as progress:
        result = runner.start(plan, flags.get("out"), progress)
    terminal.show_scores(plan.env, result)


def resume(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="the run folder")
    parser.add_argument("--device", metavar="D", help=f"{_DEVICE_HELP} (default: the run's)")
    flags = parser.parse_args(arguments)

    from agrl import runner

    with terminal.showing_progress() as progress:
        result = runner.resume(flags.folder, flags.device, progress)
    terminal.show_scores(result["env"], result)


def evaluate(parser: ArgumentParser, arguments: list[str]) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="the run folder")
    add("--eval-episodes", "--episodes", metavar="N", help="(default: the run's; 1 with --video)")
    add(
        "--seed", metavar="N", type=int, default=0, help="0, the default, gives the run's own games"
    )
    add("--video", metavar="FILE", type=Path, help="film the games, as .mp4, .webm or .avi")
    add("--device", metavar="D", default="auto", help=f"{_DEVICE_HELP} (default: auto)")
    add("--json", action="store_true", help="print the result as JSON")
    flags = parser.parse_args(arguments)

    from agrl import evaluation
    from agrl.networks.device import pick_device, using_threads
    from agrl.runs.folder import RunFolder
    from agrl.runs.model import read_agent
    from agrl.settings import check_settings
    from agrl.video import Video

    agent = read_agent(RunFolder(flags.folder), pick_device(flags.device))
    settings = agent.plan.settings
    wanted = flags.eval_episodes or (1 if flags.video else settings.eval_episodes)
    episodes = check_settings({"eval_episodes": wanted})["eval_episodes"]
    with using_threads(settings.threads), ExitStack() as stack:
        filming: dict[str, Any] = {}
        if flags.video:
            video = stack.enter_context(Video(flags.video, agent))
            filming = {"watch": video.add_frame, "render": True}
        scores = evaluation.evaluate(agent, episodes, seed=flags.seed, **filming)
    if flags.json:
        print(json.dumps(scores))
    else:
        terminal.show_scores(agent.plan.env, scores)


def _assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key, value
