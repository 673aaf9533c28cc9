"""The shared logs as lists of sequences, and the peer that token ids are compared with."""

import csv
from collections import defaultdict

import tokenizers
from shared_data import shared_file


def system_log(name):
    text = shared_file(f"system-log/hdfs_{name}.txt").read_text()
    return [line.split() for line in text.splitlines()]


def process_log():
    cases = defaultdict(list)
    with shared_file("process-log/sepsis_events.csv").open() as file:
        for row in csv.DictReader(file, delimiter=";"):
            cases[row["Case ID"]].append(row["Activity"])
    return list(cases.values())


def birdsong():
    return shared_file("birdsong/bl26lb16_sequences.txt").read_text().split()


def split(sequences):
    """Four in five to learn from, and the rest to hold out."""
    return [s for index, s in enumerate(sequences) if index % 5], sequences[::5]


def byte_pair_ids(learned, held_out, vocabulary_size):
    """The ids that `held_out` takes with the byte-pair encoding of `tokenizers`."""
    peer = tokenizers.Tokenizer(tokenizers.models.BPE())
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=vocabulary_size, show_progress=False)
    peer.train_from_iterator(learned, trainer)
    return sum(len(encoding.ids) for encoding in peer.encode_batch(held_out))
