"""Inputs whose routines are known: planted ones, or none."""

import numpy as np


def random_routine(rng, n_steps, n_kinds):
    """No step is the same as the one before it."""
    return tuple((np.cumsum(rng.integers(1, n_kinds, n_steps)) % n_kinds).tolist())


def performed(rng, steps, slip_rate, n_kinds):
    """Each step may be missed, done twice, swapped with the next, or come after an extra token."""
    tokens, left = [], list(steps)
    while left:
        step = left.pop(0)
        match rng.integers(4) if rng.random() < slip_rate else None:
            case 0:
                pass
            case 1:
                tokens += [step, step]
            case 2 if left:
                tokens += [left.pop(0), step]
            case 3:
                tokens += [int(rng.integers(n_kinds)), step]
            case _:
                tokens.append(step)
    return tokens


def planted(seed, n_steps, slip_rate, *, n_kinds=20, n_routines=5, n_uses=40, n_random=30_000):
    """Some routines, and one sequence that has their uses among random tokens."""
    rng = np.random.default_rng(seed)
    routines = [random_routine(rng, n_steps, n_kinds) for _ in range(n_routines)]
    order = rng.permutation(n_routines * n_uses) % n_routines
    cuts = np.sort(rng.integers(0, n_random + 1, len(order)))
    tokens, *gaps = (gap.tolist() for gap in np.split(rng.integers(0, n_kinds, n_random), cuts))
    for routine, gap in zip(order, gaps, strict=True):
        tokens += performed(rng, routines[routine], slip_rate, n_kinds) + gap
    return routines, np.array(tokens)


def without_routines(seed):
    """Independent tokens or held buttons, even or skewed, in one sequence or many."""
    rng = np.random.default_rng(seed)
    n_kinds = rng.choice([2, 3, 4, 6, 18, 50, 500])
    shares = rng.dirichlet(np.full(n_kinds, rng.choice([0.2, 1, 50])))
    tokens = rng.choice(n_kinds, rng.choice([100, 1_000, 10_000, 30_000]), p=shares)
    if seed % 2:
        tokens = np.repeat(tokens, rng.geometric(0.25, len(tokens)))
    length = rng.choice([4, 10, 50, len(tokens)])
    return tokens[: len(tokens) - len(tokens) % length].reshape(-1, length)
