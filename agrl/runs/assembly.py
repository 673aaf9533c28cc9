"""The one place where parts are built from a plan, with what they take from earlier runs."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch

from agrl.agent.abandon_ship import AbandonShip
from agrl.agent.agent import Agent
from agrl.agent.counts import Chance
from agrl.agent.ddqn import DoubleDQN
from agrl.agent.device import pick_device, seeded_torch, using_threads
from agrl.agent.evaluation import Player, Progress, Protocol, Watcher, evaluate, step_limit
from agrl.agent.exploration import ExplorationSchedule
from agrl.agent.learner import Learner
from agrl.agent.network import Network, get_weights, set_weights
from agrl.agent.policy import Policy
from agrl.agent.replay import Replay
from agrl.agent.rounds import GreedyEpisodes, RoundSchedule
from agrl.agent.sac import SoftActorCritic
from agrl.agent.storage import Shapes
from agrl.agent.torsos import BLOCK_PIXELS, Torso, UserTorso, make_torso
from agrl.agent.trainer import Trainer
from agrl.config.plan import FIXED, Plan
from agrl.config.settings import Settings
from agrl.envs.actions import ActionSet
from agrl.envs.episode import Episode, seeded_global_generators
from agrl.envs.inspection import Env, actions_of
from agrl.envs.making import Function, import_function, make_env, name_of
from agrl.envs.normalisers import set_observation_statistics
from agrl.envs.observations import Encoder, Layout, choose_layout
from agrl.envs.spaces import describe
from agrl.errors import InputError, RunError
from agrl.formats import Document, reading
from agrl.machine import available_memory
from agrl.macros.file import naming
from agrl.macros.recordings import values_in
from agrl.macros.sources import SOURCES
from agrl.runs.folder import RunFolder
from agrl.runs.records import Interface, Model

log = logging.getLogger("agrl")

LEARNERS: dict[str, Callable[[Settings], Learner]] = {
    "ddqn": lambda settings: DoubleDQN(settings.learning.loss, settings.network.dueling),
    "sac": lambda settings: SoftActorCritic(
        settings.sac, settings.learning.loss, settings.network.dueling
    ),
}


@dataclass(frozen=True)
class Assembly:
    """`env`, `torso` and `env_arguments` take the place of the plan's.

    Without them it runs the code that the plan names, so a stored plan comes through `reopen`.
    """

    plan: Plan
    device: str = "cpu"
    env: str | Function | None = None
    torso: Function | None = None
    env_arguments: Mapping[str, Any] | None = None

    @cached_property
    def torch_device(self) -> torch.device:
        return pick_device(self.device)

    @property
    def env_name(self) -> str:
        return name_of(self.env) if callable(self.env) else self.env or self.plan.env

    @contextmanager
    def open_env(self, render: bool = False) -> Iterator[Env]:
        """A new environment. While it is open, global generators and threads are the run's."""
        plan = self.plan
        arguments = plan.env_arguments if self.env_arguments is None else self.env_arguments
        with (
            seeded_global_generators(plan.seed),
            seeded_torch(plan.seed % 2**63, self.torch_device),
            make_env(self.env or plan.env, arguments, plan.settings.atari, render) as env,
            using_threads(plan.settings.run.threads),
        ):
            yield env

    def interface(self, env: Env) -> Interface:
        """For a new agent."""
        actions = actions_of(env)
        layout = choose_layout(
            env,
            block=BLOCK_PIXELS[self.plan.settings.network.network],
            own_torso=self.plan.torso_function is not None,
            follow_masks=self.plan.settings.run.action_masks,
        )
        return Interface(layout=layout, actions=actions)

    def agent(self, interface: Interface) -> Agent:
        """An untrained one."""
        plan, settings = self.plan, self.plan.settings
        if plan.agent not in LEARNERS:
            raise InputError(f"this release has no agent {plan.agent!r}; upgrade action-grammar")
        if self.torso is not None and plan.torso_function is None:
            raise InputError("this run has no torso function of its own; leave out torso")
        learner, device = LEARNERS[plan.agent](settings), self.torch_device
        encoder, actions = Encoder(interface.layout), interface.actions
        new_torso: Callable[[], Torso]
        if plan.torso_function is None:
            new_torso = partial(make_torso, encoder, settings.network)
        else:
            function = self.torso or import_function(plan.torso_function)
            new_torso = partial(UserTorso, function, encoder)

        def new_network(action_set: ActionSet) -> Network:
            n_primitives = action_set.n_primitives
            seed = plan.generator(f"weights for {len(action_set)} moves").integers(2**63)
            with seeded_torch(int(seed)):
                network = Network(
                    learner.heads, learner.scalars, new_torso, n_primitives, settings.network
                )
            network.grow(action_set.first_primitives[n_primitives:])
            return network.to(device)

        abandon, ship = settings.abandon, None
        if abandon.abandon_z is not None:
            ship = AbandonShip(
                abandon.abandon_z,
                abandon.abandon_window,
                abandon.abandon_warmup,
                abandon.abandon_limit,
            )
        with naming("the fixed_macros of config.json"):
            action_set = ActionSet(actions.values, actions.check_macros(plan.fixed_macros))
        agent = Agent(encoder, actions, action_set, learner, new_network, ship)
        if plan.torso is not None:
            agent.freeze_torsos()
        return agent

    def saved_agent(self, model: Model, path: Path) -> Agent:
        with reading(path):
            Encoder(model.interface.layout)
        agent = self.agent(model.interface)
        self.check_own_torso(agent, model.agent, path.parent)
        with reading(path):
            agent.load_state_dict(model.agent)
        return agent

    def trainer(self, agent: Agent, env: Env) -> Trainer:
        plan, settings = self.plan, self.plan.settings
        budget, warmup = settings.run.steps, settings.learning.warmup_steps
        if plan.macros not in (*SOURCES, FIXED):
            raise InputError(f"this release has no source {plan.macros!r}; upgrade action-grammar")
        with naming("the demos of config.json"):
            values_in(agent.actions, plan.demos)
        if warmup > budget:
            log.warning("The run ends within warmup_steps, so the agent will learn nothing.")
        encoder, moves = agent.encoder, agent.action_set.moves
        shapes = Shapes(encoder.state_shape, encoder.dtype, encoder.stack, len(agent.actions.names))
        _check_memory(Replay.bytes_needed(shapes, len(moves), settings.replay, budget))
        rng, macro_rows = plan.generator("replay"), settings.network.choose_macros
        replay = Replay(shapes, moves, settings.replay, budget, rng, macro_rows, agent.chance)
        source = SOURCES.get(plan.macros, SOURCES["none"])(settings.mining)
        useful_rounds = max(0, source.useful_rounds - bool(plan.demos))
        return Trainer(
            agent=agent,
            replay=replay,
            greedy_episodes=GreedyEpisodes(
                settings.rounds.greedy_max_steps, settings.mining.best_episodes, warmup
            ),
            episode=Episode(env, encoder, plan.generator("episodes"), settings.run.action_masks),
            policy=Policy(
                agent,
                plan.generator("moves"),
                learning=True,
                abandon_share=settings.abandon.abandon_share,
                repeat_penalty=settings.exploration.repeat_penalty,
            ),
            exploration=ExplorationSchedule(
                settings.exploration, warmup, plan.demos, list(agent.action_set)
            ),
            rounds=RoundSchedule(settings.rounds, useful_rounds, budget, warmup),
            source=source,
            demos=plan.demos,
            settings=settings.learning,
            budget=budget,
            generator=plan.generator,
        )

    def evaluation_policy(self, agent: Agent, seed: int | str) -> Policy:
        rng = self.plan.generator(f"evaluation moves {seed}")
        penalty = self.plan.settings.exploration.repeat_penalty
        return Policy(agent, rng, learning=False, repeat_penalty=penalty)

    def evaluate(
        self,
        agent: Agent,
        n_episodes: int,
        watch: Watcher | None = None,
        progress: Progress | None = None,
        *,
        seed: int = 0,
        epsilon: float | None = None,
        render: bool = False,
    ) -> Document:
        """In environments and with generators of its own, so that training is not disturbed."""
        settings, batch = self.plan.settings, self.plan.settings.evaluation.eval_batch
        # A film shows one episode at a time, and a few would not repay making more environments.
        n_players = 1 if render or n_episodes < batch else batch
        with ExitStack() as stack:
            players = []
            for name in (str(seed), *(f"{seed}.{number}" for number in range(1, n_players))):
                env = stack.enter_context(self.open_env(render))
                self.check_fits(Interface(layout=agent.encoder.layout, actions=agent.actions), env)
                set_observation_statistics(env, agent.observation_statistics, frozen=True)
                rng = self.plan.generator(f"evaluation episodes {name}")
                episode = Episode(env, agent.encoder, rng, settings.run.action_masks)
                players.append(Player(self.evaluation_policy(agent, name), episode))
            protocol = Protocol(
                n_episodes,
                settings.evaluation.eval_epsilon if epsilon is None else epsilon,
                settings.evaluation.eval_max_steps or step_limit(env, settings.run.steps),
            )
            return evaluate(agent, players, protocol, watch, progress)

    def check_fits(self, interface: Interface, env: Env) -> None:
        if not fits(interface, env):
            raise InputError(
                f"the actions or observations of {self.env_name} have changed since this agent was "
                "trained, or belong to another task; use an environment with those of training"
            )

    def check_own_torso(self, agent: Agent, state: Document, run: Path) -> None:
        if self.plan.torso_function is not None and not torso_fits(agent, state):
            raise InputError(f"this torso has other weights than the one that {run} trained with")

    def check_makes_new_environments(self, env: Env) -> None:
        if not callable(self.env):
            return
        with self.open_env() as other:
            if other.unwrapped is env.unwrapped:
                raise InputError(
                    "the env function must make a new environment each time that it is called, "
                    "because evaluation plays in a second one"
                )


def first_agent(assembly: Assembly, env: Env) -> Agent:
    """The agent at step 0, with what it takes from earlier runs."""
    if assembly.plan.init is not None:
        return _inherited(assembly, RunFolder(Path(assembly.plan.init)), env)
    if assembly.plan.torso is not None:
        return _with_borrowed_torso(assembly, RunFolder(Path(assembly.plan.torso)), env)
    return assembly.agent(assembly.interface(env))


def fits(interface: Interface, env: Env) -> bool:
    same_space = describe(env.observation_space) == interface.layout.space
    return same_space and actions_of(env).agrees_with(interface.actions)


def torso_weights(state: Document) -> Document:
    """From the state of an agent."""
    prefix, weights = "torsos.0.", state["weights"]
    return {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}


def torso_fits(agent: Agent, state: Document) -> bool:
    own, saved = get_weights(agent.network.torsos[0]), torso_weights(state)
    return {key: own[key].shape for key in own} == {key: saved[key].shape for key in saved}


def _check_memory(needed: int) -> None:
    if needed > (available := available_memory()):
        raise RunError(
            f"the replay needs {needed / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is "
            "available; lower it with --set replay_size=N"
        )


def _inherited(assembly: Assembly, donor: RunFolder, env: Env) -> Agent:
    earlier, model = donor.read_plan(), donor.read_model()
    if not fits(model.interface, env):
        raise InputError(f"init needs the actions and observations that {donor.path} had")
    theirs, ours = _shape_of_network(earlier), _shape_of_network(assembly.plan)
    if not model.agent["macros"]:
        del ours["choose_macros"]  # it shapes only the outputs of macros
    for key in (key for key in ours if ours[key] != theirs[key]):
        raise InputError(f"init needs {key}={theirs[key]}, as in {donor.path}")
    interface = _read_as(model.interface.layout, assembly.interface(env))
    agent = assembly.saved_agent(model.model_copy(update={"interface": interface}), donor.model)
    agent.chance = Chance()  # that was the earlier task's
    known = len(agent.action_set)
    agent.action_set.extend(assembly.plan.fixed_macros)
    agent.network.grow(agent.action_set.first_primitives[known:])
    set_observation_statistics(env, agent.observation_statistics, frozen=False)
    return agent


def _with_borrowed_torso(assembly: Assembly, donor: RunFolder, env: Env) -> Agent:
    donor.read_plan()
    model, interface = donor.read_model(), assembly.interface(env)
    lent, own = model.interface.layout, interface.layout
    if (lent.space, lent.crop, lent.bounds) == (own.space, own.crop, None):
        interface = _read_as(lent, interface)
    agent = assembly.agent(interface)
    if not torso_fits(agent, model.agent):
        raise InputError(
            f"the torso of {donor.path} does not fit this run; "
            "both need the same network settings and the same kind of observation"
        )
    for torso in agent.network.torsos:
        set_weights(torso, torso_weights(model.agent))
    return agent


def _read_as(learned: Layout, own: Interface) -> Interface:
    """Weights must see observations as they learned to. Masks are the new run's to follow."""
    layout = learned.model_copy(update={"has_mask": own.layout.has_mask})
    return Interface(layout=layout, actions=own.actions)


def _shape_of_network(plan: Plan) -> Document:
    """What two runs must share for one to load the other's weights."""
    network, sac = plan.settings.network, plan.settings.sac
    shape = {"agent": plan.agent, "a torso function": plan.torso_function is not None}
    shape |= network.model_dump(exclude={"initialiser", "motion_gain"})
    if plan.agent == "sac":
        learns = "None" if sac.entropy_target is None else "a number"
        shape |= sac.model_dump(include={"learned_actor", "shared_torso"}) | {
            "entropy_target": learns
        }
    return shape
