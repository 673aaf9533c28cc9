import math

import numpy as np
import pytest
import torch
from rl.toys import CHAIN_LENGTH, advance, events_of, settings_with, short_config, trainer_for

import agrl
from agrl.agent.ddqn import DoubleDQN, double_q_value
from agrl.agent.learner import Batch
from agrl.agent.network import Head
from agrl.agent.optimiser import learning_rate
from agrl.agent.sac import SoftActorCritic, soft_value

AGENTS = ["ddqn", "sac"]
BATCH = Batch("now", torch.tensor([1]), torch.tensor([1.0]), torch.tensor([0.5]), "next")


def table(**outputs):
    """A network with fixed outputs for each named observation."""
    return lambda name: {head: torch.tensor([row]) for head, row in outputs[name].items()}


def sac(**settings):
    return SoftActorCritic(settings_with(**settings).sac, loss="mse", dueling=False)


def test_ddqns_target_leaves_out_forbidden_moves():
    online = table(now={"q": [7.0, 0.0]}, next={"q": [0.0, 1.0]})
    batch = BATCH._replace(next_mask=torch.tensor([[True, False]]))
    terms = DoubleDQN("mse", dueling=False).loss(online, table(next={"q": [9.0, 4.0]}), batch)
    assert terms["loss"].item() == (1 + 0.5 * 9) ** 2


@pytest.mark.parametrize("actor_loss", ["soft_value", "cross_entropy"])
def test_sac_learns_as_if_forbidden_moves_were_not_there(actor_loss):
    def terms(n_moves, batch):
        rows = {"critic1": [1.0, 2.0, 90.0], "critic2": [3.0, 0.0, 70.0], "actor": [0.5, 0.0, 8.0]}
        outputs = {head: row[:n_moves] for head, row in rows.items()}
        network = table(now=outputs, next=outputs)
        network.scalars = {"log_temperature": torch.tensor(-1.0)}
        terms = sac(actor_loss=actor_loss, entropy_target=0.5).loss(network, network, batch)
        return {name: term.item() for name, term in terms.items()}

    mask = torch.tensor([[True, True, False]])
    assert terms(3, BATCH._replace(mask=mask, next_mask=mask)) == pytest.approx(terms(2, BATCH))


def test_soft_value_is_an_exact_expectation():
    log_policy, values = torch.tensor([[0.9, 0.1]]).log(), torch.tensor([[1.0, 0.0]])
    assert soft_value(log_policy, values, 0.0).item() == pytest.approx(0.9)
    assert soft_value(log_policy, values, 1.0).item() == pytest.approx(0.9 + 0.325083)


@pytest.mark.parametrize(("pays", "bonus"), [(False, 0), (True, 0.5 * math.log(20))])
def test_more_moves_raise_sacs_target_only_if_entropy_is_a_reward(pays, bonus):
    flat = dict.fromkeys(["critic1", "critic2", "actor"], [0.0] * 20)
    network = table(now=flat, next=flat)
    terms = sac(temperature=1.0, entropy_reward=pays).loss(network, network, BATCH)
    assert -terms["errors"].item() == pytest.approx(1 + bonus)


def test_double_q_takes_the_online_choice_at_the_target_value():
    assert double_q_value(torch.tensor([[0.0, 1.0]]), torch.tensor([[9.0, 4.0]])).item() == 4


@pytest.mark.parametrize(("loss", "expected"), [("mse", 9.0), ("huber", 2.5)])
def test_ddqn_loss_by_hand(loss, expected):
    online = table(now={"q": [7.0, 0.0]}, next={"q": [0.0, 1.0]})
    target = table(next={"q": [9.0, 4.0]})  # so the target is 1 + 0.5 * 4
    assert DoubleDQN(loss, dueling=False).loss(online, target, BATCH)["loss"].item() == expected


@pytest.mark.parametrize(
    ("critics", "target_actor", "goal", "value"),
    [("min", False, 2.5, 0.5), ("mean", False, 3.0, 1.25), ("mean", True, 3.5, 1.25)],
)
def test_sac_loss_by_hand(critics, target_actor, goal, value):
    even = [0.0, 0.0]
    now = {"critic1": [0.0, 1.0], "critic2": [2.0, 2.0], "actor": even}
    online = table(now=now, next={"actor": even})
    target = table(next={"critic1": [2.0, 6.0], "critic2": [4.0, 4.0], "actor": [0.0, 99.0]})
    terms = sac(temperature=0.0, critics=critics, target_actor=target_actor).loss(
        online, target, BATCH
    )
    assert terms["loss"].item() == pytest.approx((goal - 1) ** 2 + (goal - 2) ** 2 - value)


@pytest.mark.parametrize(("actor_loss", "pull"), [("soft_value", 0.0), ("cross_entropy", 0.75)])
def test_only_the_cross_entropy_revives_a_move_that_was_given_up(actor_loss, pull):
    logits = torch.tensor([[30.0, 0.0]], requires_grad=True)
    values = torch.tensor([[0.0, 0.5 * math.log(3)]])  # so the best policy is 1 to 3
    now = {"critic1": values, "critic2": values, "actor": logits}
    learner = sac(temperature=0.5, actor_loss=actor_loss)
    learner.loss(lambda _: now, lambda _: now, BATCH)["loss"].backward()
    assert logits.grad[0].tolist() == pytest.approx([pull, -pull], abs=1e-6)


def test_the_learning_rate_falls_to_zero_over_the_last_share():
    settings = settings_with(learning_rate=2.0, anneal_share=0.5).learning
    assert [learning_rate(settings, share) for share in (0, 0.5, 0.75, 1)] == [2, 2, 1, 0]
    assert learning_rate(settings_with(learning_rate=2.0).learning, 1) == 2


def test_weight_decay_shrinks_weights_and_spares_the_temperature():
    def after_one_update(weight_decay):
        overrides = {"weight_decay": weight_decay, "learning_rate": 0.01, "entropy_target": 0.5}
        with trainer_for(short_config(agent="sac", overrides=overrides)) as trainer:
            network = trainer.agent.network
            weight = network.torsos[0].layer.weight
            first = weight.detach().clone()
            while torch.equal(weight, first):
                advance(trainer, 1)
            return first, weight.detach(), network.scalars["log_temperature"].item()

    first, plain, log_temperature = after_one_update(0)
    _, decayed, spared = after_one_update(10)
    torch.testing.assert_close(decayed, plain - 0.1 * first)
    assert spared == log_temperature


def test_the_last_update_of_an_annealed_run_moves_no_weight():
    with trainer_for(short_config(overrides={"anneal_share": 0.5})) as trainer:
        advance(trainer, 355)
        weight, copies = trainer.agent.network.torsos[0].layer.weight, []
        for steps in (0, 1, 4):
            advance(trainer, steps)
            copies.append(weight.detach().clone())
    assert not torch.equal(copies[0], copies[1])
    assert torch.equal(copies[1], copies[2])


@pytest.mark.parametrize(("corrections", "expected"), [(False, [0, 1, 4]), (True, [0, 1, 2])])
def test_a_correction_follows_its_first_primitive(corrections, expected):
    head = Head(3, 2, dueling=False, settings=settings_with(macro_corrections=corrections).network)
    head.grow([1])
    before = head(torch.ones(1, 3))
    head.moves.bias.data += torch.tensor([0.0, 1.0, 4.0])
    assert (head(torch.ones(1, 3)) - before)[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_without_an_actor_sac_follows_the_softmax_of_its_critics():
    learner = sac(learned_actor=False, temperature=0.5)
    values = [0.0, 0.5 * math.log(3)]
    critics = {"critic1": values, "critic2": values}
    network = table(now=critics, next=critics)
    assert list(learner.heads) == ["critic1", "critic2"]
    assert learner.preferences(dict.fromkeys(critics, np.array(values)), None) == pytest.approx(
        [0, math.log(3)]
    )
    target = 1 + 0.5 * 0.5 * math.log(4)  # the soft value is the temperature times logsumexp
    loss = learner.loss(network, network, BATCH)["loss"].item()
    assert loss == pytest.approx(2 * (values[1] - target) ** 2)


def test_sac_samples_its_policy():
    outputs, rng = {"actor": np.log([0.2, 0.8])}, np.random.default_rng(0)
    learner = sac()
    draws = [learner.preferences(outputs, rng).argmax() for _ in range(3000)]
    assert np.mean(draws) == pytest.approx(0.8, abs=0.03)
    assert learner.preferences(outputs, None).argmax() == 1


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("macros", ["none", [(1, 1), (0, 1, 0)]], ids=["plain", "macros"])
def test_a_learner_reaches_the_known_values(agent, macros):
    gamma = 0.9
    overrides = {
        "gamma": gamma,
        "n_step": 1,
        "epsilon_final": 1.0,
        "update_every": 1,
        "warmup_steps": 100,
        "target_sync_every": 50,
        "learning_rate": 3e-3,
        "hidden_units": 32,
        "temperature": 0.001,
        "choose_macros": True,
        "scale_rewards": False,
    }
    config = agrl.Config("rl.toys:Chain-v0", agent=agent, macros=macros, overrides=overrides)
    with trainer_for(config) as trainer:
        advance(trainer, 900)
    trained = trainer.agent
    for position in range(CHAIN_LENGTH):
        left = CHAIN_LENGTH - position
        expected = [
            sum(gamma**step * reward for step, reward in enumerate([*move, 1, 1, 1][:left]))
            for move in trained.action_set
        ]
        outputs = trained.look(trained.encoder.state(position))
        assert trained.learner.values(outputs).tolist() == pytest.approx(expected, abs=0.1)
        assert expected[trained.learner.preferences(outputs, None).argmax()] == max(expected)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_growth_keeps_old_outputs_and_copies_the_first_primitive(agent, preset):
    with trainer_for(short_config(agent=agent, preset=preset, macros="none")) as trainer:
        advance(trainer, 90)  # past a sync, so that the two networks differ
    optimiser, states = trainer.optimiser, torch.linspace(-1, 1, 10).view(5, 2)

    def outputs():
        networks = (trainer.agent.network, optimiser.target)
        return [network(states)[head] for network in networks for head in network.specs]

    before, moments = outputs(), optimiser.state_dict()["moments"]
    optimiser.grow([2, 0])
    for old, new in zip(before, outputs(), strict=True):
        torch.testing.assert_close(new, old[:, [0, 1, 2, 2, 0]])
    for name, grown in optimiser.state_dict()["moments"].items():
        rows = [0, 1, 2, 2, 0] if ".moves." in name else ...
        np.testing.assert_array_equal(grown["exp_avg_sq"], moments[name]["exp_avg_sq"][rows])
        assert grown["step"] == moments[name]["step"] > 0


def test_the_temperature_rises_to_its_bound_and_no_further(tmp_path):
    # An unreachable target and a huge learning rate: the worst case.
    overrides = {"entropy_target": 1.0, "learning_rate": 0.3, "log_every": 20, "method": "sequitur"}
    config = short_config("CartPole-v1", overrides, preset="paper", out=tmp_path)
    temperatures = [event["temperature"] for event in events_of(config, "learning")]
    assert len(agrl.load(tmp_path).action_set) > 2
    assert min(temperatures) > 0
    assert max(temperatures) == pytest.approx(10, abs=0.001)


@pytest.mark.parametrize("n_actions", [2, 8])
def test_the_entropy_target_follows_the_number_of_actions(n_actions):
    flat = dict.fromkeys(["critic1", "critic2", "actor"], [0.0] * n_actions)
    online = table(now=flat, next=flat)
    online.scalars = {"log_temperature": torch.zeros((), requires_grad=True)}
    learner = sac(entropy_target=0.75)
    learner.loss(online, online, BATCH)["loss"].backward()
    assert online.scalars["log_temperature"].grad == pytest.approx(0.25 * math.log(n_actions))


def test_the_entropy_target_can_count_the_primitives_alone():
    flat = dict.fromkeys(["critic1", "critic2", "actor"], [0.0] * 8)
    online = table(now=flat, next=flat)
    online.scalars = {"log_temperature": torch.zeros((), requires_grad=True)}
    online.n_primitives = 2
    sac(entropy_target=1.0, entropy_of="primitives").loss(online, online, BATCH)["loss"].backward()
    assert online.scalars["log_temperature"].grad == pytest.approx(math.log(8) - math.log(2))


def test_each_rows_error_is_its_value_less_its_target():
    now = {"q": [7.0, 1.0], "critic1": [0.0, 0.0], "critic2": [0.0, 2.0], "actor": [0.0, 0.0]}
    network = table(now=now, next={head: [4.0, 4.0] for head in now})
    for learner in (DoubleDQN("mse", dueling=False), sac(temperature=0.0)):
        assert learner.loss(network, network, BATCH)["errors"].tolist() == [1 - (1 + 0.5 * 4)]


@pytest.mark.parametrize("kept", [True, False])
def test_adams_moments_can_start_again_when_macros_arrive(kept):
    with trainer_for(short_config(overrides={"transfer_optimiser": kept})) as trainer:
        advance(trainer, 90)
        before = trainer.agent.network.torsos[0].layer.weight.detach().clone()
        trainer.transfer([(1, 1)])
    assert bool(trainer.optimiser.state_dict()["moments"]) == kept
    assert torch.equal(trainer.agent.network.torsos[0].layer.weight, before)
    assert torch.equal(trainer.optimiser.target.torsos[0].layer.weight, before) != kept


def test_the_actor_does_not_train_a_shared_torso():
    with trainer_for(short_config(overrides={"learned_actor": True})) as trainer:
        network = trainer.agent.network
    network(torch.ones(1, 2))["actor"].sum().backward()
    assert network.heads["actor"].hidden.weight.grad is not None
    assert all(parameter.grad is None for parameter in network.torsos.parameters())
