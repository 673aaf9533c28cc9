"""How well scores and token ids do on real data, beside a bigram model and byte-pair encoding."""

import random
from collections.abc import Sequence

import numpy as np
import pytest
from core.real_data import birdsong, byte_pair_ids, process_log, split, system_log
from core.test_score import random_chain
from racing import Report
from shared_data import shared_file

import grammar

DATA = {
    "system log": lambda: system_log("normal"),
    "process log": process_log,
    "birdsong": birdsong,
}
SEARCHES = {
    "no rules": {"max_rules": 0},
    "sequitur": {},
    "mdl": {"mdl": True},
}


def with_a_fault(
    sequence: Sequence[str], alphabet: list[str], rng: random.Random
) -> tuple[list[str], range]:
    """One token inserted, dropped or swapped with the next, and the positions that point at it."""
    while True:
        at, tokens = rng.randrange(len(sequence) - 1), list(sequence)
        pair = tokens[at : at + 2]
        tokens[at : at + 2] = rng.choice([[rng.choice(alphabet), *pair], pair[1:], pair[::-1]])
        if tokens != list(sequence):
            break
    # Within a run of one token, a fault cannot show before the run ends.
    pairs = enumerate(zip(sequence, tokens, strict=False))
    shows_at = next((i for i, (a, b) in pairs if a != b), min(len(sequence), len(tokens)))
    return tokens, range(at, shows_at + 2)


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize("search", SEARCHES)
def test_scores(report: Report, search: str, name: str) -> None:
    learned, held_out = split(DATA[name]())
    g = grammar.induce_many(learned, **SEARCHES[search])
    normal = g.score(held_out)
    threshold = np.quantile(normal.surprise, 0.99, method="higher")
    rng, alphabet = random.Random(0), sorted({token for tokens in learned for token in tokens})
    faulty, places = zip(*(with_a_fault(s, alphabet, rng) for s in held_out * 5), strict=True)
    scores = g.score(faulty)
    is_caught = scores.surprise > threshold
    is_placed = np.array([int(p) in span for p, span in zip(scores.position, places, strict=True)])

    figures = report[f"score on the {name}, {search}"]
    figures["bits, 100 tokens"] = 100 * normal.bits.sum() / sum(map(len, held_out))
    figures["% faults placed"] = 100 * is_placed.mean()
    figures["% faults caught"] = 100 * is_caught.mean()
    figures["% of those placed"] = 100 * is_placed[is_caught].mean()
    if name == "system log":
        figures["% abnormal caught"] = 100 * np.mean(
            g.score(system_log("abnormal")).surprise > threshold
        )


@pytest.mark.parametrize("name", DATA)
def test_false_alarms(report: Report, name: str) -> None:
    sequences, n_alarms = DATA[name](), 0
    for fold in range(5):
        g = grammar.induce_many([s for index, s in enumerate(sequences) if index % 5 != fold])
        n_alarms += np.count_nonzero(g.score(sequences[fold::5]).surprise >= 2)
    report["% of held-out normal sequences that reach 2"][name] = 100 * n_alarms / len(sequences)


@pytest.mark.parametrize("length", [30, 300])
def test_false_alarms_on_chains(report: Report, length: int) -> None:
    shares = []
    for seed in range(100):
        draw = random_chain(np.random.default_rng(seed), [3, 5, 10, 30][seed % 4])
        surprise = grammar.induce_many(draw(1000, 30)).score(draw(2000, length)).surprise
        shares.append(100 * np.mean(surprise >= 2))
    figures = report[f"% that reach 2, of sequences of {length} tokens from 100 chains"]
    figures["mean"], figures["highest"] = np.mean(shares), max(shares)
    figures["chains under 0.3"] = sum(share < 0.3 for share in shares)
    figures["chains over 3"] = sum(share > 3 for share in shares)


@pytest.mark.parametrize("n_rules", [1000, 8000])
def test_token_ids(report: Report, n_rules: int) -> None:
    names = "alice29.txt", "asyoulik.txt", "plrabn12.txt"
    texts = (shared_file(f"canterbury/{name}").read_text() for name in names)
    learned, held_out = split([line for text in texts for line in text.splitlines()])
    alphabet = set("".join(learned))
    held_out = [line for line in held_out if alphabet.issuperset(line)]
    n_peers = byte_pair_ids(learned, held_out, len(alphabet) + n_rules)
    for method in "repair", "sequitur", "iggi":
        ours = grammar.induce_many(learned, method=method, max_rules=n_rules).tokenizer()
        n_ours = sum(map(len, ours.encode_many(held_out)))
        report[f"{n_rules:,} rules: % fewer ids than BPE"][method] = 100 * (1 - n_ours / n_peers)
