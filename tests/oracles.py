"""Slow, obvious twins of the compiled code. They use only the public interface."""

import math
from collections import Counter
from itertools import pairwise

import sksequitur

from grammar import Rule

END = object()


def all_bodies(g):
    return [rule.body for rule in g.rules] + list(g.starts)


def spell(body):
    return [t for s in body for t in (spell(s.body) if isinstance(s, Rule) else [s])]


def bits_of(bodies):
    counts = Counter(symbol for body in bodies for symbol in [*body, END])
    total = sum(counts.values())
    return sum(n * math.log2(total / n) for n in counts.values())


def bits_without(g, rule):
    others = [r.body for r in g.rules if r != rule] + list(g.starts)
    return bits_of(
        [[t for s in body for t in (rule.body if s == rule else [s])] for body in others]
    )


def uses_in_derivation(g):
    """Each rule's (sequence, start, stop) rows."""
    rows = {rule: [] for rule in g.rules}

    def walk(body, sequence, position):
        for symbol in body:
            stop = position + 1
            if isinstance(symbol, Rule):
                stop = walk(symbol.body, sequence, position)
                rows[symbol].append([sequence, position, stop])
            position = stop
        return position

    for index, start in enumerate(g.starts):
        walk(start, index, 0)
    return rows


def matches(pattern, sequences):
    return [
        [index, start, start + len(pattern)]
        for index, sequence in enumerate(sequences)
        for start in range(len(sequence))
        if list(sequence[start : start + len(pattern)]) == list(pattern)
    ]


def pair_counts(bodies):
    """Occurrences of each pair without overlap, from the left."""
    counts = Counter()
    for body in bodies:
        last_counted = {}
        for position, pair in enumerate(pairwise(body)):
            if last_counted.get(pair) != position - 1:
                counts[pair] += 1
                last_counted[pair] = position
    return counts


def replace_pair(body, pair, symbol):
    result, position = [], 0
    while position < len(body):
        found = tuple(body[position : position + 2]) == pair
        result.append(symbol if found else body[position])
        position += 2 if found else 1
    return result


def bits_with_pair(bodies, pair):
    symbol = object()
    return bits_of([pair, *(replace_pair(body, pair, symbol) for body in bodies)])


def fewest_symbols(text, patterns):
    fewest = [0]
    for stop in range(1, len(text) + 1):
        lengths = [len(p) for p in patterns if text.endswith(p, 0, stop)]
        fewest.append(1 + min(fewest[stop - length] for length in [1, *lengths]))
    return fewest[-1]


def nested(body):
    """A body with each rule as a tuple of its own body, which leaves rule numbers out."""
    return tuple(nested(s.body) if isinstance(s, Rule) else s for s in body)


def scikit_starts(sequences):
    """scikit-sequitur's start bodies, in the form of `nested`."""
    parsed = sksequitur.parse([t for sequence in sequences for t in [*sequence, sksequitur.Mark()]])

    def nest(symbol):
        return tuple(map(nest, parsed[symbol])) if type(symbol) is sksequitur.Production else symbol

    starts = [[]]
    for symbol in parsed[0]:
        if isinstance(symbol, sksequitur.Mark):
            starts.append([])
        else:
            starts[-1].append(nest(symbol))
    return [tuple(start) for start in starts[:-1]]


def hindsight_rows(action_set, actions, rewards, terminated, truncated, gamma):
    rows = []
    for stop in range(1, len(actions) + 1):
        for index, entry in sorted(enumerate(action_set), key=lambda item: -len(item[1])):
            start = stop - len(entry)
            if start < 0 or tuple(actions[start:stop]) != entry:
                continue
            if any(terminated[start : stop - 1]) or any(truncated[start : stop - 1]):
                continue
            reward = math.fsum(gamma**i * r for i, r in enumerate(rewards[start:stop]))
            discount = 0.0 if terminated[stop - 1] else gamma ** len(entry)
            rows.append((start, len(entry), index, reward, discount))
    return rows
