"""Large calls use the cores, and nothing else about them shows it."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import grammar
from grammar._core import threads
from grammar.model import grammar_of, view_of

N_CORES = 5


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The threads that have been started, on a machine of N_CORES."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(N_CORES), raising=False)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: started.append(self) or start(self))
    return started


def phrases(length, seed=0):
    """Ten phrases amid noise."""
    rng = np.random.default_rng(seed)
    known = [np.random.default_rng(n).integers(0, 12, n) for n in range(4, 14)]
    parts = [part for i in rng.integers(0, 10, length // 8) for part in (known[i], [i * i % 12])]
    tokens = np.concatenate(parts)[:length]
    return np.where(rng.random(length) < 0.05, rng.integers(0, 12, length), tokens)


def scores(result):
    return np.concatenate(
        [result.bits, result.surprise, result.position, *result.token_bits]
    ).tolist()


def routines(g):
    return [(r.steps, r.bits_saved, r.occurrences().tolist()) for r in g.routines()]


CALLS = {
    "encode": lambda g, rows: g.tokenizer().encode(rows.ravel()).tolist(),
    "encode_many": lambda g, rows: [ids.tolist() for ids in g.tokenizer().encode_many(rows)],
    "score": lambda g, rows: scores(g.score(rows[:, ::-1])) + scores(g.score(rows)),
    "held out": lambda g, rows: scores(g.score()),
    "routines": lambda g, rows: routines(g),
    "mdl": lambda g, rows: grammar.induce_many(rows, mdl=True),
    "smallest": lambda g, rows: grammar.induce(rows.ravel(), method="smallest"),
}
# These give what they would without a cut. A search may break a tie differently.
EXACT = [name for name in CALLS if name not in ("mdl", "smallest")]


@pytest.fixture(scope="module")
def call():
    rows = phrases(30_000).reshape(3, -1)
    view = view_of(grammar.induce_many(rows))
    return lambda name: CALLS[name](grammar_of(view.bodies, view.spelling), rows)


@pytest.mark.parametrize("name", CALLS)
def test_the_result_is_the_same_for_any_count(name, call, started, monkeypatch):
    monkeypatch.setattr(threads, "MAX_PIECE", 4000)
    with threads.limited_to(1):
        alone = call(name)
    assert not started
    for count in 2, N_CORES:
        with threads.limited_to(count):
            assert call(name) == alone
    assert started
    assert not any(thread.is_alive() for thread in started)


@pytest.mark.parametrize("name", EXACT)
def test_cuts_change_nothing(name, call, monkeypatch):
    whole = call(name)
    monkeypatch.setattr(threads, "MAX_PIECE", 1000)
    assert call(name) == whole


@pytest.mark.parametrize("name", CALLS)
def test_a_small_call_starts_no_thread(name, call, started):
    call(name)
    assert not started


@pytest.mark.parametrize(
    ("value", "count"),
    [("1", 1), ("2", 2), (" 3,1", 3), ("99", N_CORES), ("0", N_CORES), ("many", N_CORES)],
)
def test_omp_num_threads_limits_the_count(value, count, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    together = threading.Barrier(count, timeout=30)

    def name(_):
        together.wait()
        return threading.current_thread().name

    assert len(set(threads.map_in_threads(name, range(4 * count)))) == count


@pytest.mark.parametrize("in_caller", [False, True])
def test_an_error_in_a_piece_comes_through(in_caller):
    caller, together = threading.current_thread(), threading.Barrier(2, timeout=30)

    def work(_):
        together.wait()
        if (threading.current_thread() is caller) == in_caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        threads.map_in_threads(work, range(2))


def test_the_caller_does_the_work_if_no_thread_can_start(monkeypatch):
    def refuse(self):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert threads.map_in_threads(abs, [-1, -2, -3]) == [1, 2, 3]


def test_ctrl_c_waits_for_no_piece_and_drops_those_not_begun(started):
    begun, finished, go_on = [], [], threading.Event()

    def work(piece):
        begun.append(piece)
        if piece == N_CORES - 1:
            go_on.wait(0.2)  # until the caller is inside its piece too
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        go_on.wait(30)
        finished.append(piece)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threads.map_in_threads(work, range(50))
        assert not finished
    finally:
        signal.signal(signal.SIGINT, previous)
        go_on.set()
    for thread in started:
        thread.join()
    assert len(begun) == N_CORES


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_can_use_threads_after_its_parent(started):
    tokens = phrases(3 * threads.MAX_PIECE // 2)
    tokenizer = grammar.induce(tokens[:5000]).tokenizer()
    ids = tokenizer.encode(tokens)
    assert started
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(tokenizer.encode, [tokens]).get(60), ids)


def test_a_large_call_works_while_python_exits():
    program = """
import atexit, grammar
tokenizer = grammar.induce("abc abc ").tokenizer()
atexit.register(lambda: print(len(tokenizer.encode_many(["abc "] * 200_000))))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"200000"]
