import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agrl.study.report.published import PUBLISHED, human_normalised, paper_scores
from agrl.study.report.statistics import (
    estimate,
    improvement,
    interquartile_mean,
    mean,
    median,
    probability_of_improvement,
    resample,
)


def sample(scores, seed=0):
    rng = np.random.default_rng(seed)
    return [resample(seeds, rng) for seeds in scores]


def summary(result):
    return result.value, result.interval


def test_the_median_is_over_the_means_of_games():
    # The means are 3, 10 and 2. The median of the runs would be 2.
    assert estimate(median, sample([[0, 0, 9], [10, 10], [2, 2]])).value == 3


def test_the_mean_weighs_games_alike():
    assert estimate(mean, sample([[0, 0, 0], [1, 1]])).value == 0.5


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([[100, 1, 2, 3], [4, 5, 6, -50]], (2 + 3 + 4 + 5) / 4),
        ([[1, 2, 4], [8, 16, 32]], (2 + 4 + 8 + 16) / 4),
        ([[1, 2, 9]], 4),
    ],
)
def test_the_interquartile_mean(scores, expected):
    assert estimate(interquartile_mean, sample(scores)).value == expected


def test_resampling_stays_within_each_game():
    for statistic in (mean, median, interquartile_mean):
        assert summary(estimate(statistic, sample([[0, 0], [10, 10]]))) == (5, (5, 5))


def test_the_interval_holds_95_percent():
    # The mean of 8 draws from four 0s and four 1s is at most 0, 1/8 and 2/8 with chances of
    # 0.4%, 3.5% and 14%. A 90% interval would start at 2/8, and a 99.5% one at 0.
    assert summary(estimate(median, sample([[0, 1] * 4]))) == (0.5, (1 / 8, 7 / 8))


def test_a_difference_resamples_each_agent_apart():
    # Each mean is 0, 1 or 2, and each extreme difference has a chance of 1/16.
    gap = estimate(median, sample([[10, 12]])) - estimate(median, sample([[0, 2]], seed=1))
    assert summary(gap) == (10, (8, 12))


def test_one_seed_gives_no_interval():
    assert summary(estimate(median, sample([[1, 3], [4]]))) == (3, None)
    gap = estimate(median, sample([[1, 3]])) - estimate(median, sample([[4]]))
    assert (*summary(gap), gap.sign) == (-2, None, 0)


@pytest.mark.parametrize(("seeds", "sign"), [([1, 2], 1), ([0, 2], 0), ([-1, -2], -1)])
def test_an_interval_that_touches_zero_supports_nothing(seeds, sign):
    assert estimate(mean, sample([seeds])).sign == sign


SEEDS = st.lists(st.integers(0, 3), min_size=1, max_size=4)


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(SEEDS, SEEDS), min_size=1, max_size=3))
def test_the_probability_of_improvement_counts_pairs_within_games(games):
    shares = [np.mean([(x > y) + (x == y) / 2 for x in xs for y in ys]) for xs, ys in games]
    ours, theirs = zip(*games, strict=True)
    chance = probability_of_improvement(sample(ours), sample(theirs, seed=1))
    assert chance.value == pytest.approx(np.mean(shares))


def test_the_probability_of_improvement_has_an_interval():
    # In the second game, a quarter of the resamples hold two wins and a quarter two losses.
    chance = probability_of_improvement(sample([[5, 5], [0, 2]]), sample([[1, 1], [1, 1]]))
    assert summary(chance) == (0.75, (0.5, 1))


def test_human_normalised_scores():
    assert human_normalised("Pong", -20.7) == 0
    assert human_normalised("Freeway", 14.8) == 0.5


def test_improvement():
    assert improvement("Qbert", 150, base=100) == 0.5
    assert improvement("Pong", -18, base=-20) == 2
    assert improvement("Enduro", 5, base=0) is None
    assert improvement("Pong", 5, base=-21) is None
    assert improvement("Acrobot-v1", -100, base=-500) is None


@pytest.mark.parametrize(
    ("agent", "claims"), [("sac", (20, 19, 96, 3756)), ("ddqn", (8, 8, 31, 668))]
)
def test_the_published_scores_give_the_claims_of_the_papers_abstract(agent, claims):
    pairs = {game: list(paper_scores(game, agent).values()) for game in PUBLISHED}
    gains = 100 * np.array([improvement(game, p[1], p[0]) for game, p in pairs.items() if p])
    assert (len(gains), sum(gains > 0), np.median(gains), max(gains)) == pytest.approx(
        claims, abs=0.6
    )
