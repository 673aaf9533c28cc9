"""Algorithm 1 of the paper."""

import logging
from collections.abc import Iterator
from typing import Any

import gymnasium as gym

from agrl.agent import Agent
from agrl.envs.game import Game
from agrl.learners.optimiser import Optimiser
from agrl.macros.action_set import Macro
from agrl.macros.sources import propose_macros
from agrl.player import Exploration, Player
from agrl.replay.buffer import Replay
from agrl.rounds import Rounds

log = logging.getLogger("agrl")

Event = dict[str, Any]


class Trainer:
    """Trains an agent one primitive step at a time. It can be saved between any two steps."""

    def __init__(self, agent: Agent, env: gym.Env[Any, Any]) -> None:
        plan = agent.plan
        self.agent = agent
        self.settings = plan.settings
        self.step = 0
        self.game = Game(env, agent.encoder, plan.generator("episodes"))
        self.player = Player(agent, plan.generator("moves"), learning=True)
        self.replay = Replay(
            agent.encoder, agent.action_set, plan.settings, plan.generator("replay")
        )
        self.optimiser = Optimiser(agent.learner, agent.network, plan.settings)
        self.rounds = Rounds(plan)
        self._random_until = plan.settings.warmup_steps
        self._figures: list[dict[str, float]] = []  # of the updates since the last log
        if plan.settings.warmup_steps > plan.settings.steps:
            log.warning("The run ends within warmup_steps, so the agent will learn nothing.")

    def advance(self) -> Iterator[Event]:
        """Take one primitive step, and yield what is worth recording about it."""
        game, settings = self.game, self.settings
        if self.rounds.is_due(self.step):
            if self.rounds.seeks_macros:
                yield self._identify_action_grammar()
            else:
                self.rounds.skip_round(self.step)
        if game.over or self.rounds.needs_new_episode(self.step):
            game.reset()
            self.player.end_move()
            self.replay.start_episode(game.state)
            self.rounds.start_episode(self.step, may_be_greedy=self.step >= self._random_until)

        turn = self.player.next_turn(game.state, self.exploration())
        reward, terminal = game.step(turn.primitive)
        self.step += 1
        self.replay.add(turn.move, turn.offset, reward, terminal, game.state)
        self.rounds.record(self.step, self.agent.controls.actions[turn.primitive], game.score)
        if terminal:
            self.player.end_move()

        is_update = self.step >= settings.warmup_steps and self.step % settings.update_every == 0
        if is_update and (batch := self.replay.sample()) is not None:
            self._figures.append(self.optimiser.update(batch, self.step))
        if self.step % settings.target_sync_every == 0:
            self.optimiser.sync_target()

        if game.over:
            yield self._event("episode", score=game.score, length=game.length)
        if self._figures and self.step % settings.log_every == 0:
            yield self._learning_event()

    def exploration(self) -> Exploration:
        settings = self.settings
        if self.rounds.greedy:
            return Exploration()
        if self.step < self._random_until:
            return Exploration(1.0, settings.exploration_bonus)
        left = max(0.0, 1 - self.step / max(settings.epsilon_decay_steps, 1))
        epsilon = settings.epsilon_final + (1 - settings.epsilon_final) * left
        return Exploration(epsilon, settings.exploration_bonus, sample_policy=True)

    def snapshot(self) -> dict[str, Any]:
        parts = ("agent", "optimiser", "replay", "rounds", "player", "game")
        own = {"step": self.step, "random_until": self._random_until, "figures": self._figures}
        return own | {name: getattr(self, name).snapshot() for name in parts}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.step, self._random_until = snapshot["step"], snapshot["random_until"]
        self._figures = snapshot["figures"]
        self.agent.restore(snapshot["agent"])
        self.optimiser = Optimiser(self.agent.learner, self.agent.network, self.settings)
        for name in ("optimiser", "replay", "rounds", "player"):
            getattr(self, name).restore(snapshot[name])
        if not self.game.restore(snapshot["game"]):
            log.warning(
                "%s does not replay from its seed, so a new episode starts here, and this run "
                "will differ from an unbroken one.",
                self.agent.plan.env,
            )

    def _identify_action_grammar(self) -> Event:
        agent, number = self.agent, self.rounds.held + 1
        episodes = self.rounds.take_episodes(self.step)
        rng = agent.plan.generator(f"round {number}")
        macros = propose_macros(agent.plan.macros, episodes, agent.action_set, self.settings, rng)
        if macros:
            self._add_macros(macros)
            log.info("Round %d, at step %d, added %d macros.", number, self.step, len(macros))
        else:
            log.warning("Round %d, at step %d, found no new macro.", number, self.step)
        self.rounds.finish_round(self.step, has_macros=bool(agent.action_set.macros))
        return self._event(
            "round",
            round=number,
            greedy_scores=[episode.score for episode in episodes],
            added=[agent.controls.spell(macro) for macro in macros],
            n_macros=len(agent.action_set.macros),
        )

    def _add_macros(self, macros: list[Macro]) -> None:
        agent = self.agent
        agent.action_set.extend(macros)
        if self.settings.transfer:
            self.optimiser.grow([move[0] for move in agent.action_set.moves[-len(macros) :]])
        else:
            agent.renew_network()
            self.optimiser = Optimiser(agent.learner, agent.network, self.settings)
        self.replay.relabel()
        until = self.step + self.settings.random_steps_after_round
        self._random_until = max(self._random_until, until)

    def _learning_event(self) -> Event:
        updates, self._figures = self._figures, []
        means = {key: sum(each[key] for each in updates) / len(updates) for key in updates[0]}
        return self._event("learning", **means)

    def _event(self, kind: str, **fields: Any) -> Event:
        return {"event": kind, "step": self.step, **fields}
