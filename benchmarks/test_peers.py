"""The whole public call, from an array to a Grammar, against other inducers."""

import os
from pathlib import Path

import pytest
import sksequitur
from racing import Race, Report, peer_binary, run_quietly
from tokenizers import Tokenizer, models, trainers
from workloads import REPETITIVE, TYPICAL

import grammar


@pytest.mark.parametrize("name", TYPICAL)
def test_sequitur_against_scikit(race: Race, report: Report, name: str) -> None:
    array = TYPICAL[name]()
    tokens = array.tolist()
    report["Sequitur: times faster than scikit-sequitur"][name] = race(
        lambda: grammar.induce(array), lambda: sksequitur.parse(tokens), rounds=3
    )


@pytest.mark.parametrize("name", TYPICAL)
def test_short_input_against_scikit(race: Race, report: Report, name: str) -> None:
    pieces = TYPICAL[name]()[:20_000].reshape(-1, 100)
    lists = pieces.tolist()
    report["Sequitur, calls on 100 symbols: times faster than scikit-sequitur"][name] = race(
        lambda: [grammar.induce(piece) for piece in pieces],
        lambda: [sksequitur.parse(tokens) for tokens in lists],
    )


@pytest.mark.parametrize("name", TYPICAL | REPETITIVE)
def test_sequitur_against_reference(
    race: Race, report: Report, name: str, pytestconfig: pytest.Config, tmp_path: Path
) -> None:
    binary = peer_binary(pytestconfig, "--sequitur-simple")
    array = (TYPICAL | REPETITIVE)[name]()
    array.tofile(file := tmp_path / "input")
    inputs = "" if name in TYPICAL else ", repetitive input"
    report[f"Sequitur{inputs}: times faster than sequitur_simple"][name] = race(
        lambda: grammar.induce(array), lambda: run_quietly([binary], file)
    )


@pytest.mark.parametrize("name", TYPICAL)
def test_repair_against_mr_repair(
    race: Race, report: Report, name: str, pytestconfig: pytest.Config, tmp_path: Path
) -> None:
    binary = peer_binary(pytestconfig, "--mr-repair")
    array = TYPICAL[name]()
    array.tofile(file := tmp_path / "input")
    report["Re-Pair: times faster than MR-RePair"][name] = race(
        lambda: grammar.induce(array, method="repair"),
        lambda: run_quietly([binary, file, os.devnull], file),
    )


@pytest.mark.parametrize("name", TYPICAL)
def test_repair_against_bpe_trainer(race: Race, report: Report, name: str) -> None:
    array = TYPICAL[name]()
    text = array.tobytes().decode("latin-1")
    pieces = [text[start : start + 1000] for start in range(0, len(text), 1000)]

    def train() -> None:
        # Like Re-Pair, it goes on until no pair occurs twice.
        trainer = trainers.BpeTrainer(vocab_size=len(text), min_frequency=2, show_progress=False)
        Tokenizer(models.BPE()).train_from_iterator(pieces, trainer)

    report["Re-Pair: times faster than tokenizers' BpeTrainer"][name] = race(
        lambda: grammar.induce(array, method="repair"), train, rounds=3
    )
