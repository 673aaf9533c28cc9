"""The calls beyond plain Sequitur, each against a simpler one or against a peer."""

import pytest
import rustbpe
import tiktoken
from racing import Race, Report
from shared_data import shared_file
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from workloads import MILLION, TYPICAL, english_text, held_buttons, random_symbols

import grammar

N_RULES = 8000
CANTERBURY = "alice29.txt", "asyoulik.txt", "plrabn12.txt", "cp.html", "fields.c.txt"


@pytest.fixture
def text() -> str:
    return english_text().tobytes().decode("latin-1")


@pytest.mark.parametrize("name", TYPICAL)
def test_mdl(race: Race, report: Report, name: str) -> None:
    array = TYPICAL[name]()
    report["mdl=True: time as a multiple of plain Sequitur's"][name] = race(
        lambda: grammar.induce(array), lambda: grammar.induce(array, mdl=True), rounds=5
    )


@pytest.mark.parametrize("name", CANTERBURY)
def test_smallest(race: Race, report: Report, name: str) -> None:
    data = shared_file(f"canterbury/{name}").read_bytes()
    grammars = {}

    def induce(method: str) -> None:
        grammars[method] = grammar.induce(data, method=method)

    report["smallest: time as a multiple of Re-Pair's"][name] = race(
        lambda: induce("repair"), lambda: induce("smallest"), rounds=5
    )
    for method, g in grammars.items():
        report[f"{method}: size + len(rules)"][name] = g.size + len(g.rules)


@pytest.mark.parametrize("name", TYPICAL)
@pytest.mark.parametrize("kind", ["an array", "lists"])
def test_short_sequences(race: Race, report: Report, kind: str, name: str) -> None:
    array = TYPICAL[name]()
    rows = array[: len(array) // 10 * 10].reshape(-1, 10)
    many = rows.tolist() if kind == "lists" else rows
    report[f"induce_many on {kind} of 10 tokens: time as a multiple of one array's"][name] = race(
        lambda: grammar.induce(array), lambda: grammar.induce_many(many)
    )


def test_encoding(race: Race, report: Report, text: str) -> None:
    lines = text.splitlines(keepends=True)
    ours = grammar.induce_many(lines, method="repair", max_rules=N_RULES).tokenizer()
    trained = rustbpe.Tokenizer()
    trained.train_from_iterator(iter(lines), len(ours.vocabulary))
    ranks = {bytes(token): rank for token, rank in trained.get_mergeable_ranks()}
    peer = tiktoken.Encoding(
        "peer", pat_str=trained.get_pattern(), mergeable_ranks=ranks, special_tokens={}
    )
    report["encode: times faster than tiktoken"]["text"] = race(
        lambda: ours.encode(text), lambda: peer.encode_ordinary(text), rounds=15
    )


def test_encoding_lines(race: Race, report: Report, text: str) -> None:
    lines = text.splitlines(keepends=True)
    ours = grammar.induce_many(lines, method="repair", max_rules=N_RULES).tokenizer()
    report["encode_many on lines: time as a multiple of encode's"]["text"] = race(
        lambda: ours.encode(text), lambda: ours.encode_many(lines), rounds=15
    )


@pytest.mark.parametrize("pieces", ["lines", "words"])
@pytest.mark.parametrize("name", ["rustbpe", "tokenizers"])
def test_training_a_vocabulary(
    race: Race, report: Report, text: str, name: str, pieces: str
) -> None:
    """The peers split lines into words by default, and then count each word once. We never do."""
    lines = text.splitlines(keepends=True)

    def train_ours() -> None:
        grammar.induce_many(lines, method="repair", max_rules=N_RULES)

    def train_rustbpe() -> None:
        pattern = "(?s).+" if pieces == "lines" else None
        rustbpe.Tokenizer().train_from_iterator(iter(lines), 256 + N_RULES, pattern=pattern)

    def train_tokenizers() -> None:
        peer = Tokenizer(models.BPE())
        if pieces == "words":
            peer.pre_tokenizer = pre_tokenizers.ByteLevel()
        trainer = trainers.BpeTrainer(vocab_size=n_kinds + N_RULES, show_progress=False)
        peer.train_from_iterator(lines, trainer)

    n_kinds = len(set(text))
    report[f"Training {N_RULES:,} rules: times faster than a peer on {pieces}"][name] = race(
        train_ours, train_rustbpe if name == "rustbpe" else train_tokenizers, rounds=5
    )


@pytest.mark.parametrize("method", ["iggi", "smallest"])
def test_growth_of_a_search(race: Race, report: Report, method: str) -> None:
    long = held_buttons(10 * MILLION)
    report["Ten million held buttons: time a token, over that at one million"][method] = 0.1 * race(
        lambda: grammar.induce(long[:MILLION], method=method),
        lambda: grammar.induce(long, method=method),
        rounds=3,
    )


@pytest.mark.parametrize("anywhere", [False, True])
def test_growth_of_occurrences(race: Race, report: Report, anywhere: bool) -> None:
    short, long = (grammar.induce(random_symbols(4, n)) for n in (MILLION // 10, MILLION))

    def locate_all(g: grammar.Grammar) -> int:
        return sum(len(rule.occurrences(anywhere=anywhere)) for rule in g.rules)

    growth = race(lambda: locate_all(short), lambda: locate_all(long), rounds=3)
    report["occurrences() of every rule: time a row, at ten times the input"][f"{anywhere=}"] = (
        growth * locate_all(short) / locate_all(long)
    )
