"""Every number and switch of a run, in a group for each part. docs/settings.md explains them.

A stored run that lacks a key gets the default here, so a new key's default must keep the old
behaviour, or runs/upgrades.py must supply the value that does.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from agrl.config.record import Record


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
    steps: Size = 100_000
    threads: Annotated[_Whole, Field(ge=1, le=1024)] = 1
    checkpoint_every: Size = 10_000
    action_masks: bool = True


class AtariSettings(Record):
    frame_skip: Size = 4
    noop_max: Count = 30
    max_pool: bool = True
    screen_size: Annotated[_Whole, Field(ge=25, le=210)] = 84


class NetworkSettings(Record):
    network: Literal["small", "nature"] = "small"
    motion_gain: Positive = 1.0
    hidden_units: Width = 256
    layer_norm: bool = True
    dueling: bool = True
    initialiser: Literal["he", "torch"] = "torch"
    choose_macros: bool = True
    macro_corrections: bool = False


class ReplaySettings(Record):
    gamma: Fraction = 0.99
    n_step: Size = 8
    cut_returns: bool = False
    batch_size: Size = 32
    replay_size: Size = 1_000_000
    clip_rewards: bool = True
    scale_rewards: bool = False
    hindsight: bool = True
    balanced_replay: bool = True
    discount_within_macros: bool = True
    priority_exponent: Fraction = 0.0
    return_floor: bool = False
    imitation_share: Annotated[Number, Field(ge=0, le=0.5)] = 0.0
    novelty_bonus: NonNegative = 0.0


class LearningSettings(Record):
    warmup_steps: Count = 2_000
    update_every: Size = 4
    target_sync_every: Size = 1_000
    learning_rate: Positive = 3e-4
    anneal_share: Fraction = 0.0
    weight_decay: NonNegative = 0.0
    adam_epsilon: Positive = 1e-4
    loss: Literal["huber", "mse"] = "mse"
    transfer: bool = True
    transfer_optimiser: bool = True
    log_every: Size = 1_000


class SacSettings(Record):
    learned_actor: bool = True
    shared_torso: bool = True
    target_actor: bool = True
    actor_loss: Literal["soft_value", "cross_entropy"] = "soft_value"
    critics: Literal["mean", "min"] = "mean"
    temperature: NonNegative = 0.01
    entropy_reward: bool = True
    entropy_target: Fraction | None = None
    entropy_of: Literal["moves", "primitives"] = "moves"


class ExplorationSettings(Record):
    epsilon_final: Fraction = 0.05
    epsilon_decay_steps: Count = 15_000
    epsilon_decay_rewards: Count = 0
    epsilon_of: Literal["moves", "steps"] = "moves"
    exploration_bonus: NonNegative = 4.0
    random_steps_after_round: Count = 500
    repeat_penalty: NonNegative = 0.0


class RoundSettings(Record):
    rounds: Count = 1
    mine: Literal["greedy", "successes"] = "greedy"
    first_round: Size = 20_000
    round_every: Size = 20_000
    greedy_every: Count = 2_000
    greedy_max_steps: Size = 500
    greedy_in_controls: bool = False


class MiningSettings(Record):
    best_episodes: Size = 5
    method: Literal["sequitur", "repair", "iggi", "smallest"] = "sequitur"
    k: Several = 2
    mdl: bool = True
    max_macros: Count | None = 32
    max_macro_length: Several | None = 16
    context_length: Annotated[_Whole, Field(ge=0, le=32)] = 0
    widen_holds: bool = False
    repeat_lengths: Widths = (2, 4, 8, 16)


class AbandonSettings(Record):
    abandon_z: Number | None = 1.0
    abandon_limit: NonNegative | None = None
    abandon_window: Size = 30_000
    abandon_warmup: Size = 100
    abandon_share: Fraction = 1.0


class EvaluationSettings(Record):
    eval_episodes: Size = 30
    eval_batch: Annotated[_Whole, Field(ge=1, le=256)] = 1
    eval_epsilon: Fraction = 0.01
    eval_max_steps: Size | None = 27_000
    eval_every: Count = 25_000
    interim_eval_episodes: Size = 5


class Settings(Record):
    """Users name a setting without its group, so no two groups share a key."""

    run: RunSettings = RunSettings()
    atari: AtariSettings = AtariSettings()
    network: NetworkSettings = NetworkSettings()
    replay: ReplaySettings = ReplaySettings()
    learning: LearningSettings = LearningSettings()
    sac: SacSettings = SacSettings()
    exploration: ExplorationSettings = ExplorationSettings()
    rounds: RoundSettings = RoundSettings()
    mining: MiningSettings = MiningSettings()
    abandon: AbandonSettings = AbandonSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    def by_key(self) -> dict[str, Any]:
        return {key: value for _, group in self for key, value in group}

    def changed(self, values: Mapping[str, Any]) -> Self:
        groups = self.model_dump()
        for key, value in values.items():
            groups[GROUP_OF[key]][key] = value
        return self.model_validate(groups)


GROUP_OF = {key: name for name, group in Settings() for key, _ in group}
