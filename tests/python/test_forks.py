"""A forked child works or gets a clear error, and never hangs."""

import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pytest

import tqpc

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

FILL = "CREATE TABLE t AS SELECT i, 'text ' || i % 50000 AS s FROM range(200000) r(i)"
COUNT = "SELECT count(DISTINCT s || 'x') FROM t"


def in_child(work: Callable[[], None]) -> None:
    """The alarm only keeps a child that hangs from holding up the tests."""
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(120)
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def test_an_inherited_connection_works(con, tmp_path):
    con.execute(f"{FILL}; COPY t TO '{tmp_path}/t.parquet'; COPY t TO '{tmp_path}/t.csv'")
    held = con.execute(COUNT)

    def work():
        assert held.fetchall() == con.execute(COUNT).fetchall() == [(50000,)]
        assert len(list(Path("/proc/self/task").iterdir())) > 1
        for name in "t.parquet", "t.csv":
            assert con.execute(f"SELECT max(i) FROM '{tmp_path / name}'").fetchall() == [(199999,)]
        con.execute("SET tier = 'optimised'; DELETE FROM t WHERE i % 7 > 0")
        in_child(con.close)
        con.close()

    in_child(work)
    assert con.execute("SELECT count(*) FROM t").fetchall() == [(200000,)]


def test_a_child_makes_its_own_connection(con):
    con.execute(f"{FILL}; {COUNT}")

    def work():
        con.close()
        with tqpc.connect(threads=3) as own:
            assert own.execute(f"{FILL}; {COUNT}").fetchall() == [(50000,)]

    in_child(work)


def test_a_fork_during_a_query_is_a_clear_error(con):
    held = con.execute("SELECT 'kept'")
    idle = con.memory_in_use

    def query_for_ever():
        with suppress(tqpc.OperationalError):
            con.execute("SELECT sum(length(i::TEXT)) FROM range(1e15::BIGINT) r(i)")

    def work():
        for call in tqpc.connect, lambda: con.execute("SELECT 1"), lambda: con.set("threads", "1"):
            with pytest.raises(tqpc.Error, match="forked while tqpc was at work"):
                call()
        assert held.fetchall() == [("kept",)]
        held.close()
        con.close()

    thread = threading.Thread(target=query_for_ever)
    thread.start()
    try:
        while con.memory_in_use == idle:
            os.sched_yield()
        in_child(work)
    finally:
        con.interrupt()
        thread.join()
    in_child(lambda: con.execute("SELECT 1").close())


@pytest.mark.cuda
def test_a_gpu_does_not_survive_a_fork():
    with tqpc.connect(device="cuda") as con:

        def work():
            with pytest.raises(tqpc.Error, match="cannot be used in a forked process"):
                con.execute("SELECT 1")
            con.close()

        in_child(work)
