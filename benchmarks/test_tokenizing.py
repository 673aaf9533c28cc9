"""Training a vocabulary and encoding with it, against byte-pair encoders."""

import base64
from collections.abc import Callable, Sized
from pathlib import Path

import gigatoken
import pytest
import rustbpe
import tiktoken
from racing import Race, Report
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from workloads import english_text

import grammar

N_RULES = 8000
N_BYTES = 256

Encode = Callable[[str], Sized]


@pytest.fixture
def text(pytestconfig: pytest.Config) -> str:
    path: Path | None = pytestconfig.getoption("--english")
    return (path.read_bytes() if path else english_text().tobytes()).decode("latin-1")


def lines_of(text: str) -> list[str]:
    return text.splitlines(keepends=True)


def train(text: str) -> grammar.Tokenizer:
    return grammar.induce_many(lines_of(text), method="repair", max_rules=N_RULES).tokenizer()


def train_rustbpe(text: str, pattern: str | None = None) -> rustbpe.Tokenizer:
    peer = rustbpe.Tokenizer()
    peer.train_from_iterator(iter(lines_of(text)), N_BYTES + N_RULES, pattern=pattern)
    return peer


def train_tokenizers(text: str, in_words: bool) -> Encode:
    peer = Tokenizer(models.BPE())
    if in_words:
        peer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(vocab_size=len(set(text)) + N_RULES, show_progress=False)
    peer.train_from_iterator(lines_of(text), trainer)
    return peer.encode


def train_gigatoken(text: str) -> Encode:
    vocabulary, _ = gigatoken.train_bpe(text.encode(), N_BYTES + N_RULES, [])
    ranks = {token: rank for rank, token in vocabulary.items()}
    # It splits words as GPT-2 does, and has no call that makes an encoder of its result.
    words = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
    return with_tiktoken(ranks, words)


def with_tiktoken(ranks: dict[bytes, int], pattern: str) -> Encode:
    encoding = tiktoken.Encoding("peer", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return encoding.encode_ordinary


TRAINERS: dict[str, Callable[[str], Encode]] = {
    "gigatoken, words": train_gigatoken,
    "rustbpe, words": lambda text: train_rustbpe(text).encode,
    "tokenizers, words": lambda text: train_tokenizers(text, in_words=True),
    "rustbpe, lines": lambda text: train_rustbpe(text, "(?s).+").encode,
    "tokenizers, lines": lambda text: train_tokenizers(text, in_words=False),
}


@pytest.mark.parametrize("name", TRAINERS)
def test_training_a_vocabulary(race: Race, report: Report, text: str, name: str) -> None:
    """A peer that splits lines into words counts each distinct word once. We never split."""
    encoders: dict[str, Encode] = {}
    report[f"Training {N_RULES:,} rules: times faster than a peer"][name] = race(
        lambda: encoders.update(ours=train(text).encode),
        lambda: encoders.update({name: TRAINERS[name](text)}),
        rounds=5 if "words" in name else 3,
    )
    for who, encode in encoders.items():
        n_ids = sum(len(encode(line)) for line in lines_of(text))
        report["Ids for the lines trained on"][who] = n_ids


@pytest.mark.parametrize("name", ["gigatoken", "tiktoken"])
def test_encoding(race: Race, report: Report, text: str, name: str, tmp_path: Path) -> None:
    ours, trained = train(text), train_rustbpe(text)
    ranks = {bytes(token): rank for token, rank in trained.get_mergeable_ranks()}
    encode = with_tiktoken(ranks, trained.get_pattern())
    if name == "gigatoken":
        rows = [b"%b %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()]
        (file := tmp_path / "peer.tiktoken").write_bytes(b"".join(rows))
        encode = gigatoken.Tokenizer.from_tiktoken(file, pretokenizer="gpt4").encode
    report["Ids for the whole text"] |= {"ours": len(ours.encode(text)), name: len(encode(text))}
    report["encode: time as a multiple of a peer's"][name] = 1 / race(
        lambda: ours.encode(text), lambda: encode(text), rounds=15
    )


def test_encoding_lines(race: Race, report: Report, text: str) -> None:
    ours, lines = train(text), lines_of(text)
    report["encode_many on lines: time as a multiple of encode's"]["text"] = race(
        lambda: ours.encode(text), lambda: ours.encode_many(lines), rounds=15
    )
