import numpy as np
import pytest

import grammar


@pytest.mark.parametrize("n_kinds", [2, 4, 18, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_noise_has_no_rule(n_kinds, seed):
    g = grammar.induce(np.random.default_rng(seed).integers(0, n_kinds, 5000), mdl=True)
    assert len(g.rules) == 0
    assert g.bits == g.flat_bits


# Past 100,000 tokens the search takes another path.
@pytest.mark.parametrize(
    ("seed", "n_parts", "share"),
    [*((seed, 4500, 0.05) for seed in range(10)), (8, 120_000, 0.3)],
)
def test_five_planted_motifs_are_the_rules(seed, n_parts, share):
    rng = np.random.default_rng(seed)
    motifs = [rng.integers(0, 8, rng.integers(8, 14)) for _ in range(5)]
    parts = [
        motifs[rng.integers(5)] if rng.random() < share else rng.integers(0, 8, 1)
        for _ in range(n_parts)
    ]
    g = grammar.induce(np.concatenate(parts), mdl=True)
    assert {tuple(rule.expand()) for rule in g.rules} == {tuple(motif) for motif in motifs}


@pytest.mark.parametrize("n_kinds", [2, 4, 6])
@pytest.mark.parametrize("seed", range(5))
def test_a_rare_motif_is_found_whole(n_kinds, seed):
    rng = np.random.default_rng(seed)

    def noise(length):
        return rng.integers(0, n_kinds, length, np.uint8).tobytes()

    motif = noise(40)
    (rule,) = grammar.induce(b"".join(noise(1000) + motif for _ in range(5)), mdl=True).rules
    assert motif in rule.expand()
    assert rule.count == 5


@pytest.mark.parametrize("options", [{"mdl": True}, {"method": "iggi"}])
def test_one_repeated_token_has_no_entropy_to_save(options):
    assert len(grammar.induce("a" * 1000, **options).rules) == 0


def test_long_periodic_input():
    g = grammar.induce("abc" * 300_000, mdl=True)
    assert g.expand() == "abc" * 300_000
    assert g.bits < 400
