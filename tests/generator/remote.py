"""Keeps an engine in a process of its own, so that a crash or a hang is just an answer."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Protocol

from .answers import Answer, Outcome
from .steps import Setup, Step


class Engine(Protocol):
    def open(self, setup: Setup) -> Answer:
        """Starts from an empty database."""

    def run(self, step: Step) -> Answer: ...

    def close(self) -> None: ...


def _serve(make_engine: Callable[[], Engine], pipe: Connection) -> None:
    engine = make_engine()
    while (request := pipe.recv()) is not None:
        pipe.send(engine.open(request) if isinstance(request, Setup) else engine.run(request))
    engine.close()


class Remote:
    """After it has lost an answer, it must be opened again."""

    def __init__(self, make_engine: Callable[[], Engine], seconds: float) -> None:
        self._make_engine, self._seconds = make_engine, seconds
        self._running: tuple[BaseProcess, Connection] | None = None

    def open(self, setup: Setup) -> Answer:
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(self._make_engine, theirs), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        return self._ask(setup, self._seconds * (1 + len(setup.queries) / 10))

    def run(self, step: Step) -> Answer:
        return self._ask(step, self._seconds)

    def close(self) -> int:
        """Returns its process's exit status, which the stand-in GPU sets if anything leaked."""
        if self._running:
            self._running[1].send(None)
        return self._reap()

    def _ask(self, request: Setup | Step, seconds: float) -> Answer:
        if not self._running:
            return Answer(Outcome.LOST, "its process had ended")
        process, pipe = self._running
        try:
            pipe.send(request)
            if pipe.poll(seconds):
                answer: Answer = pipe.recv()
                return answer
        except (EOFError, ConnectionError):
            return Answer(Outcome.LOST, f"its process ended with status {self._reap()}")
        process.kill()
        self._reap()
        return Answer(Outcome.LOST, f"it took over {seconds:.0f} seconds")

    def _reap(self) -> int:
        if not self._running:
            return 0
        (process, pipe), self._running = self._running, None
        process.join()
        pipe.close()
        return process.exitcode or 0
