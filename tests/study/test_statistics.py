from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from agrl.study.report.published import PUBLISHED, human_normalised, improvement, paper_scores
from agrl.study.statistics import (
    difference,
    estimate,
    interquartile_mean,
    mean,
    median,
    probability_of_improvement,
)

# Each has a standard deviation of about 1.
SCORES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(size=n) / 2.16,
    "solved or not": lambda rng, n: 2.0 * (rng.random(n) < 0.5) + rng.normal(size=n) / 100,
}


def trials(count, scores, ours, theirs, spread=0, gap=0):
    """Pairs of arms with these numbers of seeds, on environments of different levels."""
    rng, draw = np.random.default_rng(0), SCORES[scores]
    for _ in range(count):
        levels, scales = rng.normal(size=len(ours)), np.exp(spread * rng.normal(size=len(ours)))
        yield [
            [at + by * (draw(rng, n) + lead) for at, by, n in zip(levels, scales, arm, strict=True)]
            for arm, lead in [(ours, gap), (theirs, 0)]
        ]


def excludes_a_half(chance):
    return not chance.interval[0] <= 0.5 <= chance.interval[1]


@pytest.mark.parametrize(
    ("scores", "ours", "theirs", "spread"),
    [
        *(
            (scores, [seeds] * games, [seeds] * games, 0)
            for scores in ("normal", "skewed")
            for games, seeds in [(1, 2), (1, 3), (8, 2), (11, 3)]
        ),
        ("skewed", [8], [8], 0),
        ("skewed", [3], [10], 0),
        ("skewed", [2, 5, 3], [4, 2, 6], 2),
        ("solved or not", [2], [2], 0),
        ("solved or not", [2] * 8, [2] * 8, 3),
    ],
)
def test_like_arms_seldom_differ(scores, ours, theirs, spread):
    statistics = [mean, median, interquartile_mean(sum(ours))] if len(ours) > 1 else [mean]
    found = [
        [difference(statistic, *arms).sign != 0 for statistic in statistics]
        + [excludes_a_half(probability_of_improvement(*arms))]
        for arms in trials(400, scores, ours, theirs, spread)
    ]
    assert np.mean(found, axis=0).max() <= 0.07


@pytest.mark.parametrize("scores", ["normal", "skewed"])
def test_a_gap_of_one_deviation_is_found_with_three_seeds_on_eleven_games(scores):
    found = [
        [difference(statistic, *arms).sign == 1 for statistic in (mean, interquartile_mean(33))]
        + [excludes_a_half(probability_of_improvement(*arms))]
        for arms in trials(40, scores, [3] * 11, [3] * 11, gap=1)
    ]
    assert np.mean(found, axis=0).min() >= 0.75


@pytest.mark.parametrize("scores", [(96, 99, 101, 104), (0, 0, 1, 1), (0, 0.01, 0.99, 1)])
def test_no_deal_of_four_scores_gives_a_supported_lead(scores):
    for hand in combinations(range(4), 2):
        assert difference(mean, [np.take(scores, hand)], [np.delete(scores, hand)]).sign == 0


def test_seeds_that_agree_count_once_they_are_enough_to_rule_out_luck():
    assert difference(mean, [[4] * 2], [[40] * 2]) == (-36, (-36, 0))
    assert difference(mean, [[4] * 3], [[40] * 3]) == (-36, (-36, -36))
    assert difference(mean, [[0.1] * 3], [[0.1] * 7]) == (0, (0, 0))


@pytest.mark.parametrize("scale", [1e-15, 1, 1e15])
def test_one_environment_gets_the_intervals_of_student_and_welch(scale):
    ours, theirs = scale * np.array([5, 9, 6, 12, 8]), scale * np.array([1, 4, 2])
    welch = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    student = stats.ttest_1samp(ours, 0).confidence_interval()
    np.testing.assert_allclose(difference(mean, [ours], [theirs]).interval, welch)
    np.testing.assert_allclose(estimate(mean, [ours]).interval, student)


def test_the_median_is_over_the_means_of_games():
    # The means are 3, 10 and 2. The median of the runs would be 2.
    assert estimate(median, [[0, 0, 9], [10, 10], [2, 2]]).value == 3


def test_the_mean_weighs_games_alike():
    assert estimate(mean, [[0, 0, 0], [1, 1]]).value == 0.5


@pytest.mark.parametrize("shape", [(2, 4), (2, 3), (1, 3), (11, 3)])
def test_the_interquartile_mean_is_the_usual_one(shape):
    scores = np.random.default_rng(0).lognormal(size=shape)
    found = estimate(interquartile_mean(scores.size), scores).value
    assert found == pytest.approx(stats.trim_mean(scores, 0.25, axis=None))


def test_more_seeds_on_an_easy_game_are_no_lead():
    ours, theirs = [[0] * 2, [1] * 2, [9] * 8], [[0] * 2, [1] * 2, [9] * 2]
    assert difference(interquartile_mean(6), ours, theirs) == (0, (0, 0))


def test_games_of_different_levels_add_no_variance():
    for statistic in (mean, median, interquartile_mean(4)):
        assert estimate(statistic, [[0, 0], [10, 10]]) == (5, (5, 5))


def test_one_seed_gives_no_interval():
    assert estimate(median, [[1, 3], [4]]) == (3, None)
    assert difference(median, [[1, 3]], [[4]]) == (-2, None)
    assert probability_of_improvement([[1, 3]], [[4]]) == (0, None)


SEEDS = st.lists(st.integers(0, 3), min_size=1, max_size=4)


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(SEEDS, SEEDS), min_size=1, max_size=3))
def test_the_probability_of_improvement_counts_pairs_within_games(games):
    shares = [np.mean([(x > y) + (x == y) / 2 for x in xs for y in ys]) for xs, ys in games]
    ours, theirs = zip(*games, strict=True)
    assert probability_of_improvement(ours, theirs).value == pytest.approx(np.mean(shares))


def test_winning_every_pair_is_as_sure_as_that_many_heads():
    wilson = stats.binomtest(6, 6).proportion_ci(method="wilson")
    chance = probability_of_improvement([[5, 6, 7]] * 2, [[1, 2, 3, 4]] * 2)
    assert chance.interval == pytest.approx(wilson)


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
