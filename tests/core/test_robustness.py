"""Whatever Python does around a call, it ends in an exception or a valid grammar."""

import gc
import os
import random
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from core.strategies import METHODS

import grammar
from grammar._core import derivation, threads
from grammar.model import view_of


def noise(length, seed=0):
    return np.random.default_rng(seed).integers(0, 4, length, np.uint8)


@contextmanager
def interrupt_inside(caller):
    """Expect Ctrl-C to get through while the function named `caller` is in a compiled call.

    Python by itself hears one signal as such a call returns. A second one at the same place shows
    that the kernel listens. `test_threads.py` has the case where other threads do the work.
    """
    last_place = None

    def handler(signum, frame):
        nonlocal last_place
        place = (frame.f_code.co_name, frame.f_lasti)
        if place == last_place and place[0] == caller:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt
        last_place = place

    previous = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
    try:
        with threads.limited_to(1), pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize(
    ("caller", "options"),
    [
        ("_sequitur", {}),
        ("_repair", {"method": "repair"}),
        ("_iggi", {"method": "iggi"}),
        ("merge_pairs", {"mdl": True}),
        ("merge_pairs", {"method": "smallest"}),
    ],
)
def test_ctrl_c_is_heard_inside_the_kernels(caller, options):
    tokens = noise(3_000_000)
    with interrupt_inside(caller):
        grammar.induce(tokens, **options)


@pytest.mark.parametrize(
    ("caller", "call"),
    [
        ("evidence", lambda g: g.top(by="evidence")),
        ("fill", lambda g: g.score()),
        ("_oddness", lambda g: g.score()),
    ],
)
def test_ctrl_c_is_heard_while_measuring(caller, call):
    g = grammar.induce_many([noise(300)] * 2 + [np.zeros(1000, np.uint8)] * 3000)
    with interrupt_inside(caller):
        call(g)


@pytest.mark.parametrize("caller", ["beginning_with", "_aligned"])
def test_ctrl_c_is_heard_while_routines_are_found_and_loses_none(caller):
    g = grammar.induce(np.tile(noise(60), 50_000))
    with interrupt_inside(caller):
        g.routines()
    assert [routine.count >= 49_999 for routine in g.routines()] == [True]


def test_ctrl_c_is_heard_inside_a_parse_that_cannot_be_cut():
    tokenizer = grammar.induce("a" * 100).tokenizer()
    with interrupt_inside("cheapest_parse"):
        tokenizer.encode("a" * 10_000_000)


def test_ctrl_c_is_heard_while_a_file_is_parsed(tmp_path):
    grammar.induce(noise(3_000_000)).save(tmp_path / "g.json")
    with interrupt_inside("raw_decode"):
        grammar.load(tmp_path / "g.json")


def test_an_interrupted_stream_holds_a_prefix_and_goes_on():
    tokens = np.append(noise(3_000_000), 9)
    stream = grammar.Sequitur()
    with interrupt_inside("extend"):
        stream.extend(tokens)
    n_read = len(stream.grammar().expand())
    assert 0 < n_read < len(tokens)
    stream.extend(tokens[n_read:])
    assert stream.grammar() == grammar.induce(tokens)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer needs all address space")
def test_a_memory_cap_raises_and_the_process_goes_on():
    program = f"""
import resource, numpy as np
from grammar import induce
tokens = np.random.default_rng(0).integers(0, 200, 4_000_000, np.uint8)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for megabytes in 8, 30, 70:
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.RLIM_INFINITY))
    for method in {METHODS}:
        try:
            induce(tokens, method=method, mdl=True)
        except MemoryError:
            print(induce("abab").expand())
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"abab"] * 3 * len(
        METHODS
    )


@pytest.mark.skipif("ASAN_OPTIONS" not in os.environ, reason="only for make test-checked")
def test_the_checked_build_is_the_one_under_test():
    with pytest.raises(IndexError):
        derivation.expand(view_of(grammar.induce("ab")).bodies, np.zeros(2, np.int32), 1)


def test_repeated_calls_leak_nothing():
    token = object()
    sequences = [[token, 1000, "x"] * 20, noise(600).tolist(), noise(600, seed=1)]

    def use_everything():
        for method in METHODS:
            # With many rules, its many rounds would be most of this test's time.
            given = [s[:20] for s in sequences] if method == "smallest" else sequences
            g = grammar.induce_many(given, method=method, k=3, mdl=True)
            g.decode(g.encode(sequences[0]))
            g.table([0, 1, 1]), g.score(), g.score(sequences), g.tokenizer().encode_many(sequences)
            g.top(min_support=2), g.rules[0].occurrences(), g.rules[0].occurrences(anywhere=True)
        grammar.induce([token, *"abcd"] * 9).routines()[0].occurrences()
        grammar.hindsight([(token,), (token, token)], [token] * 9, [1] * 9)
        with pytest.raises(TypeError):
            grammar.induce([token, []])

    def held_after(n_calls):
        for _ in range(n_calls):
            use_everything()
        gc.collect()
        sys._clear_type_cache()  # it holds on to attribute names that NumPy makes
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(token)

    tracemalloc.start()
    try:
        (memory, references), (later_memory, later_references) = held_after(5), held_after(30)
    finally:
        tracemalloc.stop()
    assert later_references == references
    assert later_memory - memory < 30 * 100  # less than one array object a call


def test_inductions_in_two_threads_do_not_affect_each_other():
    lengths = dict.fromkeys(METHODS, 200_000) | {"smallest": 2000}
    jobs = [(noise(n, seed), method) for seed in range(2) for method, n in lengths.items()]

    def run(job):
        return grammar.induce(job[0], method=job[1])

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, jobs)) == list(map(run, jobs))


def test_one_stream_refuses_a_second_thread():
    stream = grammar.Sequitur()
    inside, finish = threading.Event(), threading.Event()

    def slow_tokens():
        inside.set()
        finish.wait()
        yield from "abab"

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(stream.extend, slow_tokens())
        inside.wait()
        try:
            for call in [lambda: stream.extend("x"), stream.end_sequence, stream.grammar]:
                with pytest.raises(RuntimeError, match="another call"):
                    call()
        finally:
            finish.set()
        first.result()
    assert stream.grammar() == grammar.induce("abab")


def test_an_array_changed_during_the_call_gives_a_valid_grammar():
    tokens = np.zeros(2_000_000, np.int64)
    values = [0, 2**48, 2**50]  # they differ in one byte, so a torn copy is one of them too
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(grammar.induce, tokens)
        while not result.done():
            tokens[random.randrange(7) :: 7] = random.choice(values)
    expanded = result.result().expand()
    assert len(expanded) == len(tokens)
    assert np.isin(expanded, values).all()


def test_a_list_emptied_during_the_call_gives_a_valid_grammar():
    class Saboteur:
        def __hash__(self):
            tokens.clear()
            return 0

    tokens = [1, 2, Saboteur()] + [1, 2] * 100_000
    original = list(tokens)
    expanded = grammar.induce(tokens).expand()
    assert expanded == original[: len(expanded)]


def test_text_that_lies_about_its_length_is_refused():
    class Liar(str):
        def __len__(self):
            return 600

    with pytest.raises(RuntimeError, match="changed its length"):
        grammar.induce(Liar("ab" * 50_000))


@pytest.mark.parametrize("error", [TypeError, KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("method", ["__hash__", "__eq__"])
def test_an_error_in_a_token_comes_through(method, error):
    def fail(*_):
        raise error("from the token")

    methods = {"__hash__": lambda _: 0, "__ne__": lambda *_: False, method: fail}
    token_type = type("Token", (), methods)
    with pytest.raises(error, match="from the token"):
        grammar.induce([token_type(), token_type()])


def test_tokens_with_a_changing_hash_give_a_valid_grammar():
    rng = random.Random(0)

    class Fickle:
        def __hash__(self):
            return rng.randrange(3)

        def __eq__(self, other):
            return self is other or rng.random() < 0.2

    g = grammar.induce([Fickle() for _ in range(5)] * 200, mdl=True)
    assert len(g.decode(g.encode(g.expand()))) == 1000
