"""Every number and switch of a run, in a group for each part. presets.toml has their values.

docs/settings.md is generated from both. A new key also needs a value in runs/upgrades.py, for the
runs that were stored without it.
"""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from agrl.errors import InputError, suggestion


class Record(BaseModel):
    """The base of everything that is checked on its way in from a user or a file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _refuse_truth_values(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    """`2,4,8` on a command line, or one number alone."""
    if isinstance(value, str):
        return value.strip("()").split(",")
    return value if isinstance(value, list | tuple) else [value]


_Whole = Annotated[int, BeforeValidator(_refuse_truth_values)]
Number = Annotated[float, BeforeValidator(_refuse_truth_values)]
# Replay numbers its frames in 32 bits, and a step can bring two of them.
Count = Annotated[_Whole, Field(ge=0, le=10**9)]
Size = Annotated[_Whole, Field(ge=1, le=10**9)]
Several = Annotated[_Whole, Field(ge=2, le=10**9)]
Width = Annotated[_Whole, Field(ge=2, le=2**14)]
Widths = Annotated[tuple[Width, ...], Field(min_length=1), BeforeValidator(_as_list)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
NonNegative = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]


class RunSettings(Record):
    steps: Size
    """The budget, in primitive steps."""
    threads: Annotated[_Whole, Field(ge=1, le=1024)]
    """For torch, and at most as many for `grammar`. It changes rounding, so `resume` keeps it."""
    checkpoint_every: Size
    """Steps between checkpoints."""
    action_masks: bool
    """Follow the environment's action mask."""


class AtariSettings(Record):
    frame_skip: Size
    """Frames in a step."""
    noop_max: Count
    """The most no-op frames at the start of a game."""
    max_pool: bool
    """A screen is the brighter of its last two frames at each pixel, which removes flicker."""
    screen_size: Annotated[_Whole, Field(ge=25, le=210)]
    """The side of a screen. `small` reads the centre, cut to a multiple of 25, so at 75 it sees the
    whole screen for the same cost."""


class NetworkSettings(Record):
    network: Literal["small", "nature"]
    """The torso for images. `small` has two convolutions of 32 and 64 channels, with kernel and
    stride 5; `nature` the three of Mnih et al. (2015)."""
    motion_gain: Positive
    """On Atari, magnify by this how each of the four screens differs from their mean. A borrowed
    torso keeps its own."""
    hidden_units: Width
    """The width of each head, and of the torso for vectors. By default it follows an `init` run."""
    layer_norm: bool
    """Normalise each head's hidden layer."""
    dueling: bool
    """Split action values into a state value and advantages."""
    initialiser: Literal["he", "torch"]
    """`he`, or `torch` for torch's default."""
    choose_macros: bool
    """Learn a value for each macro, and play the best. If false, macros are only random moves, and
    Abandon Ship, `macro_corrections` and `discount_within_macros` do nothing. By default it follows
    an `init` run that has macros."""
    macro_corrections: bool
    """A macro's output is its first primitive's plus a learned correction, which starts at 0."""


class ReplaySettings(Record):
    gamma: Fraction
    """The discount for one step."""
    n_step: Size
    """Every return runs on to at least this many steps."""
    cut_returns: bool
    """A return stops running on where a random move begins."""
    batch_size: Size
    """Rows in an update."""
    replay_size: Size
    """Steps kept, or the budget if that is less. An episode's first frame counts as one."""
    clip_rewards: bool
    """Clip each reward to [-1, 1] for learning."""
    scale_rewards: bool
    """Learn in a unit that follows the rewards: the root mean square of those that are not 0, and
    more where several fall within the discount's horizon. Logged values and `temperature` are in
    that unit, and scores never. By default it follows an `init` run."""
    hindsight: bool
    """Learn from every match of every move. If false, each decision gives one row."""
    balanced_replay: bool
    """Once there are macros, give each move an equal share of a batch. Priorities still decide
    which of its rows."""
    discount_within_macros: bool
    """If false, a macro's rewards are summed plainly, and one `gamma` follows."""
    priority_exponent: Fraction
    """Draw each step by its last error to this power, with no importance weights."""
    return_floor: bool
    """Once an episode terminates, no target is below the return that followed. It overrates luck
    where outcomes are random."""
    imitation_share: Annotated[Number, Field(ge=0, le=0.5)]
    """Up to this share of a batch is steps of shortened successes, with their return as a floor and
    a margin loss."""
    novelty_bonus: NonNegative
    """An episode's first visit to a state earns this, over the square root of the episodes that
    have visited it. Scores never include it."""


class LearningSettings(Record):
    warmup_steps: Count
    """Random steps before learning starts."""
    update_every: Size
    """Steps between updates. In a run that would have under 2,000 of them, it falls as low as 4,
    and `batch_size` with it."""
    target_sync_every: Size
    """Steps between copies to the target network."""
    learning_rate: Positive
    """Adam's learning rate."""
    anneal_share: Fraction
    """The last share of the run, over which the learning rate falls in a line to 0."""
    weight_decay: NonNegative
    """As in AdamW. It acts at each update, so scale it with `update_every`."""
    adam_epsilon: Positive
    """Adam's epsilon."""
    loss: Literal["huber", "mse"]
    """The error of action values: `mse` or `huber`."""
    transfer: bool
    """When macros arrive, copy each one's output from its first primitive. If false, start new
    networks."""
    transfer_optimiser: bool
    """Keep Adam's moments and the target network too."""
    log_every: Size
    """Steps between `learning` events."""


class SacSettings(Record):
    learned_actor: bool
    """If false, the policy is `softmax(Q / temperature)`, and the temperature is fixed. By default
    it is true if you set `entropy_target` or `actor_loss`, or an `init` run has an actor."""
    shared_torso: bool
    """One torso for the actor and both critics, which only the critics train."""
    target_actor: bool
    """Take the next state's policy from the target network."""
    actor_loss: Literal["soft_value", "cross_entropy"]
    """`soft_value`, which is SAC's own, or `cross_entropy`, which has the same optimum."""
    critics: Literal["mean", "min"]
    """Combine the two critics by `mean` or `min`."""
    temperature: NonNegative
    """The weight of entropy, or its first value where it is learned."""
    entropy_reward: bool
    """Add the policy's entropy to the values, as SAC does."""
    entropy_target: Fraction | None
    """Learn the temperature, aiming at this share of the largest entropy. None keeps it fixed."""
    entropy_of: Literal["moves", "primitives"]
    """Whose number decides the largest entropy: `moves` or `primitives`."""


class ExplorationSettings(Record):
    epsilon_final: Fraction
    """The chance of a random move once it has stopped falling."""
    epsilon_decay_steps: Count
    """The step at which it stops, falling in a line from 1."""
    epsilon_of: Literal["moves", "steps"]
    """With `steps`, epsilon is the share of steps in random moves, so long macros do not add to
    it."""
    exploration_bonus: NonNegative
    """In a random move, the odds of each macro against each primitive. Demonstrations, or what was
    mined with a `context_length`, replace it."""
    random_steps_after_round: Count
    """Random steps after macros arrive."""
    repeat_penalty: NonNegative
    """Take this times `n` from the value of an action tried `n` times in this state and episode, in
    evaluation too, and divide its odds as a random move by `(1 + n)²`. A try that changed nothing
    counts as 4."""


class RoundSettings(Record):
    rounds: Count
    """How many times to look for macros. More follow while there is none and the budget has
    room."""
    mine: Literal["greedy", "successes"]
    """What a round mines: the best `greedy` episodes, or the demonstrations and the latest
    `successes`."""
    first_round: Size
    """The step of the first round."""
    round_every: Size
    """Steps between rounds, or fewer if they would not all fit the budget."""
    greedy_every: Count
    """While a round is to come, steps between episodes without exploration. One more starts just
    before the round."""
    greedy_max_steps: Size
    """Steps after which such an episode stops being recorded, and explores again."""
    greedy_in_controls: bool
    """Runs with `none`, `repeat` or fixed macros play those episodes too."""


class MiningSettings(Record):
    best_episodes: Size
    """How many greedy episodes, by score, feed the grammar."""
    method: Literal["sequitur", "repair", "iggi", "smallest"]
    """As for `grammar.induce`."""
    k: Several
    """Keep only rules used this often."""
    mdl: bool
    """Keep only rules that shorten the description. If that leaves no new macro, as when one button
    is held throughout, mine again without it."""
    max_macros: Count | None
    """The most that a round adds, or None."""
    max_macro_length: Several | None
    """The most steps in a macro, or None."""
    context_length: Annotated[_Whole, Field(ge=0, le=32)]
    """Draw a random primitive from the grammar's `predict`, given this many of the latest, and a
    tenth of the time evenly. Random moves are then weighed by their uses in what was last mined. 0
    is off."""
    widen_holds: bool
    """The grammar also gives every button held for each of `repeat_lengths`, and for the length of
    each rule that holds one, rounded down to a power of two. `max_macros` then counts only rules
    that mix buttons."""
    repeat_lengths: Widths
    """The lengths for `--macros repeat` and `widen_holds`."""


class AbandonSettings(Record):
    abandon_z: Number | None
    """Leave a macro when its next step's regret is this many standard deviations above the mean.
    None never leaves one."""
    abandon_limit: NonNegative | None
    """Also leave it when that step is worth less than the best by this share of the best value's
    usual size."""
    abandon_window: Size
    """Regrets in that mean and deviation."""
    abandon_warmup: Size
    """Regrets needed before `abandon_z` applies."""
    abandon_share: Fraction
    """The share of training's chosen moves that are watched. In evaluation all are."""


class EvaluationSettings(Record):
    eval_episodes: Size
    """Episodes in the final evaluation."""
    eval_batch: Annotated[_Whole, Field(ge=1, le=256)]
    """Episodes played side by side, with one pass of the network for all. A film, or an evaluation
    of fewer episodes, plays one at a time. It changes which episodes are drawn."""
    eval_epsilon: Fraction
    """The chance of a random primitive in place of the best move."""
    eval_max_steps: Size | None
    """The cap on an episode. None is 27,000 on a task that states a time limit, and otherwise a
    tenth of the budget, from 1,000 to 27,000."""
    eval_every: Count
    """Steps between evaluations during training, or 0 for none. They never change the training."""
    interim_eval_episodes: Size
    """Episodes in each of those."""


class Settings(Record):
    """Users name a setting without its group, so no two groups share a key."""

    run: RunSettings
    atari: AtariSettings
    network: NetworkSettings
    replay: ReplaySettings
    learning: LearningSettings
    sac: SacSettings
    exploration: ExplorationSettings
    rounds: RoundSettings
    mining: MiningSettings
    abandon: AbandonSettings
    evaluation: EvaluationSettings

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        groups: dict[str, dict[str, Any]] = {name: {} for name in cls.model_fields}
        for key, value in values.items():
            groups[GROUP_OF[key]][key] = value
        return cls.model_validate(groups)

    def by_key(self) -> dict[str, Any]:
        return {key: value for _, group in self for key, value in group}

    def changed(self, values: Mapping[str, Any]) -> Self:
        return self.of({**self.by_key(), **values})

    def check_together(self) -> None:
        replay, abandon, sac = self.replay, self.abandon, self.sac
        if replay.replay_size < replay.batch_size:
            raise InputError(f"replay_size must be at least batch_size ({replay.batch_size})")
        if abandon.abandon_warmup > abandon.abandon_window:
            raise InputError(
                f"abandon_warmup must not exceed abandon_window ({abandon.abandon_window})"
            )
        remedy = "or set entropy_target=None"
        if sac.entropy_target is not None and not sac.learned_actor:
            raise InputError(f"a learned temperature needs learned_actor; {remedy}")
        if sac.entropy_target is not None and sac.temperature == 0:
            raise InputError(f"a learned temperature must start above 0; {remedy}")


_GROUPS: dict[str, Any] = {name: field.annotation for name, field in Settings.model_fields.items()}
GROUP_OF = {key: name for name, group in _GROUPS.items() for key in group.model_fields}


def check_setting(key: str, given: Any) -> Any:
    """A user's value, often text, in the type of its setting."""
    if key not in GROUP_OF:
        raise InputError(
            f"there is no setting {key!r}.{suggestion(str(key), GROUP_OF)} docs/settings.md "
            "lists them; an argument of the environment is written env.NAME=VALUE"
        )
    kind = _GROUPS[GROUP_OF[key]].__annotations__[key]
    try:
        return TypeAdapter(kind, config=Record.model_config).validate_python(from_text(given))
    except ValidationError as error:
        raise InputError(f"{key} cannot be {given!r:.60}. {error.errors()[0]['msg']}") from None


def from_text(value: Any) -> Any:
    """The number, list, truth value or None that a string spells. Anything else is unchanged."""
    if not isinstance(value, str):
        return value
    words = {"none": None, "null": None, "true": True, "false": False}
    if value.lower() in words:
        return words[value.lower()]
    for parse in (int, float, json.loads):
        try:
            return parse(value)
        except (ValueError, RecursionError):
            continue
    return value
