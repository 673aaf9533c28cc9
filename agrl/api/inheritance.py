"""What a new run takes from an earlier one: the whole agent with `init`, or a frozen torso."""

from pathlib import Path

from agrl.api.assembly import Assembly, fits, torso_fits, torso_weights
from agrl.config.plan import Plan
from agrl.envs.inspection import Env
from agrl.envs.normalisers import set_observation_statistics
from agrl.envs.observations import Layout
from agrl.errors import InputError
from agrl.formats import Document
from agrl.learning.networks.network import set_weights
from agrl.runs.folder import RunFolder
from agrl.runs.records import Interface
from agrl.training.agent import Agent


def first_agent(assembly: Assembly, env: Env) -> Agent:
    """The agent at step 0, with what it takes from earlier runs."""
    if assembly.plan.init is not None:
        return _inherited(assembly, RunFolder(Path(assembly.plan.init)), env)
    if assembly.plan.torso is not None:
        return _with_borrowed_torso(assembly, RunFolder(Path(assembly.plan.torso)), env)
    return assembly.agent(assembly.interface(env))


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
