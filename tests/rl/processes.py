"""Runs the command line in real processes, which come to harm at a chosen moment."""

import errno
import itertools
import multiprocessing
import os
import resource
import signal
import sys

from rl.toys import Walk

from agrl.agent.trainer import Trainer
from agrl.cli import main

# Forked from a server that has imported torch, a process starts in milliseconds.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["agrl.api", "agrl.cli.training", "torch._dynamo"])


def run(arguments, log, harm=None, *details):
    """The exit status, negative for death by a signal, and all that was printed."""
    process = _CONTEXT.Process(target=_child, args=(arguments, log, harm, details))
    process.start()
    process.join()
    return process.exitcode, log.read_text()


def _child(arguments, log, harm, details):
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if harm is not None:
        harm(*details)
    sys.exit(main(arguments))


def _at_step(step, effect):
    advance = Trainer.advance

    def advance_into_harm(trainer):
        if trainer.step == step:
            effect()
        return advance(trainer)

    Trainer.advance = advance_into_harm


def _at_write(count, effect):
    calls, fsync = itertools.count(1), os.fsync

    def fsync_into_harm(descriptor):
        if next(calls) == count:
            effect()
        fsync(descriptor)

    os.fsync = fsync_into_harm


def signal_at_step(number, step):
    _at_step(step, lambda: os.kill(os.getpid(), number))


def signal_twice_at_step(number, step):
    _at_step(step, lambda: [signal.raise_signal(number) for _ in range(2)])


def signal_in_evaluation(number, evaluation):
    """Each evaluation makes an environment of its own, after the one for training."""
    seen = []

    def hook(env, action):
        if env not in seen:
            seen.append(env)
            if len(seen) == 1 + evaluation:
                os.kill(os.getpid(), number)

    Walk.on_step.append(hook)


def kill_at_write(count):
    _at_write(count, lambda: os.kill(os.getpid(), signal.SIGKILL))


def no_space_at_write(count):
    def fail():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    _at_write(count, fail)


def limit_file_size(size):
    sys.dont_write_bytecode = True  # the limit would leave a cached module cut short
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def limit_file_size_at_step(size, step):
    _at_step(step, lambda: limit_file_size(size))
