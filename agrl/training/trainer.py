"""Algorithm 1 of the paper, one primitive step at a time, so that it can stop between any two."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from agrl.envs.episode import Episode
from agrl.macros.discovery import best_indices
from agrl.macros.sources.source import Proposal, Source
from agrl.training.agent import Agent
from agrl.training.exploration import NO_EXPLORATION, ExplorationSchedule
from agrl.training.greedy_episodes import GreedyEpisodes, ScoredEpisode
from agrl.training.learning import Learning
from agrl.training.policy import Policy
from agrl.training.rounds import RoundSchedule

log = logging.getLogger("agrl")

_PARTS = ("agent", "learning", "policy", "exploration", "rounds", "greedy_episodes")


class Round(NamedTuple):
    number: int  # 0 for the one that takes macros from demonstrations
    step: int
    episodes: list[ScoredEpisode]  # newest first
    best: list[ScoredEpisode]  # those that the source was given
    proposal: Proposal


@dataclass
class Trainer:
    agent: Agent  # its action set is the paper's A
    learning: Learning  # R and D
    greedy_episodes: GreedyEpisodes  # F
    episode: Episode
    policy: Policy
    exploration: ExplorationSchedule
    rounds: RoundSchedule
    source: Source
    demos: Sequence[Sequence[int]]
    generator: Callable[[str], np.random.Generator]
    step: int = 0
    examples: Sequence[Sequence[int]] = field(default_factory=list)  # what was last mined

    def advance(self) -> Round | None:
        """Take one step, and return the round that came before it, if one did."""
        held = None
        if self.step == 0 and self.demos and self.source.useful_rounds:
            held = Round(0, 0, [], [], self._add_macros_from(self.demos, number=0))
        elif self.rounds.is_due(self.step):
            held = self.identify_action_grammar()
        self.gather_experience()
        return held

    def gather_experience(self) -> None:
        episode, greedy, replay = self.episode, self.greedy_episodes, self.learning.replay
        if episode.over or (self.rounds.is_last_call(self.step) and not greedy.is_recording):
            self._start_episode()
        exploration = NO_EXPLORATION if greedy.is_recording else self.exploration.at(self.step)
        # Pick a move, or go on with the running macro unless Abandon Ship stops it.
        turn, (reward, terminal) = self.policy.play_step(episode, exploration)
        self.step += 1
        self.exploration.note_reward(reward)
        # Replay applies Hindsight Action Replay to the steps that it is given.
        replay.add(
            turn.move, turn.offset, reward, terminal, episode.state, episode.mask, turn.is_random
        )
        if episode.succeeded:
            replay.successes.add(episode.length, episode.score)
        greedy.record(self.step, self.agent.actions.values[turn.primitive], episode.score)
        self.learning.learn(self.step)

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

    @property
    def successes(self) -> list[ScoredEpisode]:
        """The latest, shortened, and oldest first."""
        first, latest = self.agent.actions.first, self.learning.replay.successes.latest
        return [ScoredEpisode((each.primitives + first).tolist(), each.score) for each in latest]

    def state_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).state_dict() for name in (*_PARTS, "episode")}
        return {"step": self.step, "examples": self.examples, **parts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        for name in _PARTS:
            getattr(self, name).load_state_dict(state[name])
        self._explore_by(state["examples"])
        if not self.episode.load_state_dict(state["episode"]):
            log.warning(
                "The environment does not replay from its seed, so a new episode starts here, "
                "and this run will differ from an unbroken one."
            )

    def _add_macros_from(self, episodes: Sequence[Sequence[int]], number: int) -> Proposal:
        rng = self.generator(f"round {number}")
        proposal = self.source.propose(episodes, self.agent.action_set, rng)
        if proposal.macros:
            self.learning.transfer(proposal.macros)
            self.exploration.add_moves(proposal.originals or proposal.macros)
        self._explore_by(episodes)
        return proposal

    def _explore_by(self, episodes: Sequence[Sequence[int]]) -> None:
        if (predict := self.source.predictor(episodes, self.agent.actions.values)) is not None:
            self.examples = episodes
            self.exploration.follow(episodes, predict)

    def _start_episode(self) -> None:
        step, greedy = self.step, self.greedy_episodes
        self.episode.reset()
        self.policy.end_episode()
        self.learning.replay.start_episode(self.episode.state, self.episode.mask)
        greedy.stop(step)
        is_time = self.rounds.wants_episode(steps_since_last=step - greedy.last_ended)
        if (is_time and not self.exploration.is_all_random(step)) or self.rounds.is_last_call(step):
            greedy.start()
