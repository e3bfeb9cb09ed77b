"""The cases of `./dev bench surface`, which thereby also compare every function with DuckDB."""

import pytest

from bench import surface
from bench.engines import Settings
from bench.measure import Rules
from bench.suite import SuiteError
from bench.surface.cases import Case, all_cases
from bench.surface.routes import ROUTES

ONCE = Rules(Settings(threads=1), runs=1, timeout=30)


def test_every_line_of_the_reference_runs_and_agrees():
    [(_, races)] = surface.race_queries(surface.queries_of(all_cases()), 300, ONCE, ["Python"])
    assert races["gcd(hugeint_1, hugeint_2)"].theirs
    assert sum(race.theirs is not None for race in races.values()) > 600


def test_every_route_agrees():
    queries = dict([*surface.queries_of(all_cases()).items()][::25])
    for _, races in surface.race_queries(queries, 300, ONCE, ROUTES):
        assert sum(race.theirs is not None for race in races.values()) > 20


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # from DuckDB's df()
def test_every_type_is_written_read_and_fetched():
    races = surface.race_transfers(lambda _: True, 300, ONCE)
    assert races["DATE from json"].theirs.summary == races["DATE from arrow"].ours.summary
    assert sum(race.theirs is not None for race in races.values()) > 150


def test_a_line_without_a_case_is_noticed():
    with pytest.raises(SuiteError, match=r"no case runs for f\(x\)"):
        surface.queries_of([Case("f(x)", "f(id)", "SELECT f(id) AS v FROM t")])


def test_a_wrong_answer_is_noticed():
    with pytest.raises(SuiteError, match="f gives 3, and in DuckDB 4"):
        surface.judged("f", surface.Timing(1, 1, "3"), surface.Timing(1, 1, 4))
