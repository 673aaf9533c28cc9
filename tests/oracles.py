"""Slow, obvious twins of the compiled code. They use only the public interface."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, pairwise, product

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


def least_cost(text, costs):
    least = [0]
    for stop in range(1, len(text) + 1):
        words = [word for word in costs if text.endswith(word, 0, stop)]
        least.append(min(least[stop - len(word)] + costs[word] for word in words))
    return least[-1]


def fewest_symbols(text, patterns):
    return least_cost(text, dict.fromkeys([*text, *patterns], 1))


def saving_rules(g, min_savings):
    bodies, flags = dict(enumerate(all_bodies(g))), []
    for rule in g.rules:
        without = {
            index: [t for s in body for t in (bodies[rule.id] if s == rule else [s])]
            for index, body in bodies.items()
            if index != rule.id
        }
        before, after = (sum(len(body) + 1 for body in b.values()) for b in (bodies, without))
        flags.append(after - before >= min_savings[rule.id])
        bodies = bodies if flags[-1] else without
    return flags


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


def count_apart(pattern, sequences):
    return sum(sequence.count(pattern) for sequence in sequences)


def evidence(pattern, sequences):
    tokens = Counter("".join(sequences))
    pairs = Counter(pair for sequence in sequences for pair in pairwise(sequence))
    followed = Counter(token for sequence in sequences for token in sequence[:-1])
    path = math.prod(pairs[a, b] / followed[a] for a, b in pairwise(pattern))
    path_with_ends = math.prod(pairs[a, b] / tokens[a] for a, b in pairwise(pattern))
    length, first = len(pattern), pattern[0]
    places = sum(s[i] == first for s in sequences for i in range(len(s) - length + 1))
    expected = max(places * path, tokens[first] * path_with_ends)
    count = count_apart(pattern, sequences)
    excess = count * math.log(count / expected) - count + expected if count > expected else 0
    share = 0.05 * tokens[first] / tokens.total() * path / (length * (length - 1))
    return excess + math.log(share)


def upper_tail(inside, outside, sizes, odds):
    """The chance of so many inside or more, over all tables with the same totals."""
    weights = [
        {k: math.comb(n, k) * math.comb(m, a + b - k) * w**k for k in range(a + b + 1)}.items()
        for a, b, (n, m), w in zip(inside, outside, sizes, odds, strict=True)
    ]
    chances = Counter()
    for table in product(*weights):
        chances[sum(k for k, _ in table)] += math.prod(weight for _, weight in table)
    return sum(chance for k, chance in chances.items() if k >= sum(inside)) / chances.total()


def token_bits(g, learned, sequence):
    """The cost of each token and of the end, with `g`'s contexts and `learned`'s counts."""
    alphabet = {token for start in g.starts for token in spell(start)}
    contexts = {(), (END,), *zip(alphabet)}
    lengths = [len(spell(start)) for start in g.starts]
    longest = max(lengths, default=0)
    are_cut, limit = 2 * lengths.count(longest) > len(lengths) + 1, max(longest // 5, 6)
    for pattern in (spell(rule.body) for rule in g.rules):
        first = pattern[:limit]
        is_loop = any(first[p:] == first[:-p] for p in range(1, limit // 2 + 1))
        most = min(limit, 32) if are_cut and is_loop else 32
        contexts |= {tuple(pattern[:n]) for n in range(most + 1)}

    def contexts_after(history):
        """The longest first."""
        suffixes = ((END, *history)[start:] for start in range(len(history) + 2))
        return [suffix for suffix in suffixes if suffix in contexts]

    followers = {context: Counter() for context in contexts}
    for known in learned:
        for i, token in enumerate([*known, END]):
            for context in contexts_after(known[:i]):
                followers[context][token] += 1
                if followers[context][token] > 1:
                    break

    steps, costs = [*sequence, END], []
    for i, token in enumerate(steps):
        p = 1 / (len(alphabet) + 2)
        for context in reversed(contexts_after(sequence[:i])):
            seen = followers[context]
            p = (max(seen[token] - 0.75, 0) + (1 + 0.75 * len(seen)) * p) / (seen.total() + 1)
        is_known = token is END or any(token in known for known in learned)
        costs.append(-math.log2(p) + 32 * (not is_known))
    return costs


def faults(steps, costs, rarities, is_strange, noise_cost):
    """The greatest excess of all stretches, the mean cost, and the places that may be blamed."""

    def against_noise(i):
        is_rarity_counted = is_strange[steps[i]] or steps[i] not in steps[:i]
        return max(costs[i] - 1, rarities[steps[i]]) if is_rarity_counted else costs[i] - 1

    def loops(i):
        earlier = [j for j in range(1, i) if steps[j - 1] == steps[i - 1]]
        return bool(earlier) and steps[earlier[-1]] == steps[i]

    def blamed(stretch):
        place = 0
        for i, cost in enumerate(stretch):
            place = i if cost > stretch[place] + 1 else place
        return place

    noise, found = [against_noise(i) for i in range(len(steps))], []
    for start, stop in combinations(range(len(steps) + 1), 2):
        stretch = noise[start:stop]
        found.append((sum(stretch) - len(stretch) * noise_cost, start + blamed(stretch)))
        if all(map(loops, range(start, stop))):
            stretch = costs[start:stop]
            found.append(((sum(stretch) - math.log2(len(steps))) / 2, start + blamed(stretch)))
    worst, _ = max(found)
    total = sum(max(cost, rarities[step] - 3.5) for step, cost in zip(steps, costs, strict=True))
    return worst, total / len(steps), {place for excess, place in found if excess > worst - 1e-9}


def occurrence_saving(codes, start, stop, steps, saving, slip):
    """The most that a stretch saves as one occurrence. `saving(i)` is that of a match at `i`."""

    @cache
    def rest(i, j):
        options = [0] if (i, j) == (stop, len(steps)) else []
        if i < stop:
            options.append(rest(i + 1, j) - slip)
        if j < len(steps):
            options.append(rest(i, j + 1) - slip)
        if i < stop and j < len(steps):
            options.append(rest(i + 1, j + 1) + (saving(i) if codes[i] == steps[j] else -slip))
        if i + 1 < stop and [codes[i + 1], codes[i]] == steps[j : j + 2]:
            options.append(rest(i + 2, j + 2) + saving(i) + saving(i + 1) - slip)
        return max(options)

    return rest(start, 0)


def most_saved(codes, steps, saving, slip, entry):
    """By any occurrences that overlap neither each other nor a wall, which is the first code."""
    best = [0]
    for stop in range(1, len(codes) + 1):
        ending_here = [
            best[start] + occurrence_saving(codes, start, stop, steps, saving, slip) - entry
            for start in range(stop)
            if codes[0] not in codes[start:stop]
        ]
        best.append(max([best[-1], *ending_here]))
    return best[-1]


@cache
def fewest_slips(tokens, steps):
    if not (tokens and steps):
        return len(tokens) + len(steps)
    options = [1 + fewest_slips(tokens[1:], steps), 1 + fewest_slips(tokens, steps[1:])]
    if tokens[0] == steps[0]:
        options.append(fewest_slips(tokens[1:], steps[1:]))
    if len(steps) > 1 and tokens[:2] == steps[1::-1]:
        options.append(1 + fewest_slips(tokens[2:], steps[2:]))
    return min(options)


def frequent_words(codes, after, own, min_count, min_length, max_length):
    """Each word with evidence, as `{word: (its starts, its evidence)}`."""
    wall, found = codes[0], {}
    n_tokens = sum(code != wall for code in codes)
    words = [()]
    while words:
        stem = words.pop()
        for word in [(*stem, code) for code in range(wall)]:
            starts = [i for i in range(len(codes)) if tuple(codes[i : i + len(word)]) == word]
            if len(starts) < min_count:
                continue
            bits = sum(after[last] + own[code] for last, code in pairwise((wall, *word)))
            count, expected = len(starts), n_tokens * 2**-bits
            evidence = (count * math.log(count / expected) - count + expected) / math.log(2) - bits
            if len(word) >= min_length and count > expected and evidence >= 1:
                found[word] = starts, evidence
            if len(word) < max_length and not (word in found and expected < 1):
                words.append(word)
    return found
