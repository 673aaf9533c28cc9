"""Algorithm 1 of the paper, one primitive step at a time, so that it can stop between any two."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from agrl.agent.agent import Agent
from agrl.agent.exploration import NO_EXPLORATION, ExplorationSchedule
from agrl.agent.optimiser import Optimiser
from agrl.agent.policy import Policy
from agrl.agent.replay import Replay
from agrl.agent.rounds import GreedyEpisodes, RoundSchedule, ScoredEpisode
from agrl.config.settings import LearningSettings
from agrl.envs.actions import Macro
from agrl.envs.episode import Episode
from agrl.macros.discovery import best_indices
from agrl.macros.sources import Proposal, Source

log = logging.getLogger("agrl")

_PLAIN_PARTS = ("optimiser", "policy", "exploration", "rounds", "greedy_episodes")


class Round(NamedTuple):
    number: int  # 0 for the one that takes macros from demonstrations
    step: int
    episodes: list[ScoredEpisode]  # newest first
    best: list[ScoredEpisode]  # those that the source was given
    proposal: Proposal


@dataclass
class Trainer:
    agent: Agent
    replay: Replay
    episode: Episode
    policy: Policy
    exploration: ExplorationSchedule
    greedy_episodes: GreedyEpisodes
    rounds: RoundSchedule
    source: Source
    demos: Sequence[Sequence[int]]
    settings: LearningSettings
    budget: int
    generator: Callable[[str], np.random.Generator]
    step: int = 0
    examples: Sequence[Sequence[int]] = field(default_factory=list)  # what random play follows
    updates: list[dict[str, float]] = field(default_factory=list)  # their metrics, until logged

    def __post_init__(self) -> None:
        self.optimiser = self._new_optimiser()

    def advance(self) -> Round | None:
        """Take one step, and return the round that came before it, if one did."""
        held = None
        if self.step == 0 and self.demos and self.source.useful_rounds:
            held = Round(0, 0, [], [], self._add_macros_from(self.demos, number=0))
        elif self.rounds.is_due(self.step):
            held = self.identify_action_grammar()
        self.gather_experience()
        self.learn()
        return held

    def gather_experience(self) -> None:
        episode, greedy = self.episode, self.greedy_episodes
        if episode.over or (self.rounds.needs_episode_now(self.step) and not greedy.is_recording):
            self._start_episode()
        exploration = NO_EXPLORATION if greedy.is_recording else self.exploration.at(self.step)
        # Pick a move, or go on with the running macro unless Abandon Ship stops it.
        played, (reward, terminal) = self.policy.play_step(episode, exploration)
        self.step += 1
        # Replay applies Hindsight Action Replay to the steps that it is given.
        self.replay.add(
            played.move,
            played.offset,
            reward,
            terminal,
            episode.state,
            episode.mask,
            played.is_random,
        )
        if episode.succeeded:
            self.replay.successes.add(episode.length, episode.score)
        greedy.record(self.step, self.agent.actions.values[played.primitive], episode.score)

    def learn(self) -> None:
        step, settings = self.step, self.settings
        is_time = step >= settings.warmup_steps and step % settings.update_every == 0
        if is_time and (batch := self.replay.sample()) is not None:
            metrics, errors = self.optimiser.update(batch, step / self.budget)
            self.updates.append(metrics)
            self.replay.prioritise(errors)
        if step % settings.target_sync_every == 0:
            self.optimiser.sync_target()

    def identify_action_grammar(self) -> Round | None:
        episodes = self.greedy_episodes.take(self.step)
        if not self.rounds.seeks_macros:
            self.rounds.finish_round(self.step, needs_macros=False)
            return None
        number, action_set = self.rounds.held + 1, self.agent.action_set
        if self.rounds.mines_successes:
            best = episodes = self.successes[::-1]
            examples = [*self.demos, *(episode.actions for episode in best)] if best else []
        else:
            scores = [episode.score for episode in episodes]
            best = [episodes[i] for i in best_indices(scores, self.source.settings.best_episodes)]
            examples = [episode.actions for episode in best]
        proposal = self._add_macros_from(examples, number)
        if proposal.macros:
            self.exploration.try_new_macros(self.step)
        needs_macros = not action_set.macros and self.source.settings.max_macros != 0
        self.rounds.finish_round(self.step, needs_macros)
        if self.rounds.mines_successes and not (episodes or proposal.macros):
            return None
        return Round(number, self.step, episodes, best, proposal)

    def transfer(self, macros: Sequence[Macro]) -> None:
        """Add new macros. With `transfer`, each starts with the value of its first primitive."""
        action_set, known = self.agent.action_set, len(self.agent.action_set)
        action_set.extend(macros)
        if self.settings.transfer:
            self.optimiser.grow(action_set.first_primitives[known:])
        else:
            self.agent.renew_network()
        if not (self.settings.transfer and self.settings.transfer_optimiser):
            self.optimiser = self._new_optimiser()
        self.replay.relabel(action_set.moves)

    @property
    def successes(self) -> list[ScoredEpisode]:
        """The latest, shortened, and oldest first."""
        first, latest = self.agent.actions.first, self.replay.successes.latest
        return [ScoredEpisode((each.primitives + first).tolist(), each.score) for each in latest]

    def take_metrics(self) -> dict[str, float]:
        """The means over the updates since they were last taken."""
        updates, self.updates = self.updates, []
        keys = updates[0] if updates else ()
        return {key: sum(each[key] for each in updates) / len(updates) for key in keys}

    def state_dict(self) -> dict[str, Any]:
        names = ("agent", "replay", *_PLAIN_PARTS, "episode")
        parts = {name: getattr(self, name).state_dict() for name in names}
        return {"step": self.step, "examples": self.examples, "updates": self.updates, **parts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step, self.updates = state["step"], state["updates"]
        self.agent.load_state_dict(state["agent"])
        self.optimiser = self._new_optimiser()  # the agent has a new network
        self.replay.load_state_dict(state["replay"], self.agent.action_set.moves)
        for name in _PLAIN_PARTS:
            getattr(self, name).load_state_dict(state[name])
        self._explore_by(state["examples"])
        if not self.episode.load_state_dict(state["episode"]):
            log.warning(
                "The environment does not replay from its seed, so a new episode starts here, "
                "and this run will differ from an unbroken one."
            )

    def _new_optimiser(self) -> Optimiser:
        return Optimiser(self.agent.learner, self.agent.network, self.settings)

    def _add_macros_from(self, episodes: Sequence[Sequence[int]], number: int) -> Proposal:
        rng = self.generator(f"round {number}")
        action_set = self.agent.action_set
        proposal = self.source.propose(episodes, action_set, rng)
        if len({*action_set, *proposal.macros}) != len(action_set) + len(proposal.macros):
            raise ValueError(f"{type(self.source).__name__} proposed a macro that is not new")
        if proposal.macros:
            self.transfer(proposal.macros)
            self.exploration.add_moves(proposal.originals or proposal.macros)
        self._explore_by(episodes)
        return proposal

    def _explore_by(self, episodes: Sequence[Sequence[int]]) -> None:
        if episodes and self.source.settings.context_length:
            self.examples, values = episodes, self.agent.actions.values
            self.exploration.follow(episodes, self.source.predictor(episodes, values))

    def _start_episode(self) -> None:
        step, greedy = self.step, self.greedy_episodes
        self.episode.reset()
        self.policy.end_episode()
        self.replay.start_episode(self.episode.state, self.episode.mask)
        greedy.stop(step)
        is_time = self.rounds.wants_episode(steps_since_last=step - greedy.last_ended)
        is_trained = not self.exploration.is_all_random(step)
        if (is_time and is_trained) or self.rounds.needs_episode_now(step):
            greedy.start()
