"""The comparison must notice all that it claims to."""

import math

import pytest

from .answers import Answer, Outcome, compare


def answer(name: str, type_name: str, *values: float | None) -> Answer:
    return Answer(Outcome.ROWS, "", [name], [type_name], [(value,) for value in values])


def kind(expected: Answer, actual: Answer, is_ordered: bool = False) -> str | None:
    difference = compare(expected, actual, is_ordered)
    return difference.kind if difference else None


@pytest.mark.parametrize(
    ("name", "expected", "actual", "agree"),
    [
        ("v1", math.nan, -math.nan, True),
        ("v1", 0.0, -0.0, False),
        ("v1", 0.1, math.nextafter(0.1, 1), False),
        ("v1", None, math.nan, False),
        ("z1", 0.0, -0.0, True),
        ("z1", 0.1, math.nextafter(0.1, 1), False),
        ("about1", 1e6, 1e6 + 1e-4, True),
        ("about1", 1e6, 1e6 + 1e-2, False),
        ("about1", math.nan, math.nan, True),
        ("about1", math.inf, math.nan, False),
        ("about1", None, 0.0, False),
    ],
)
def test_a_float_is_compared_as_its_name_says(
    name: str, expected: float | None, actual: float | None, agree: bool
) -> None:
    found = kind(answer(name, "DOUBLE", expected), answer(name, "DOUBLE", actual))
    assert found == (None if agree else "other rows")


def test_types_and_names_count_even_without_rows() -> None:
    assert kind(answer("v1", "INTEGER"), answer("v1", "BIGINT")) == "other columns"
    assert kind(answer("v1", "INTEGER"), answer("v2", "INTEGER")) == "other columns"


def test_duplicates_count() -> None:
    assert kind(answer("v1", "INTEGER", 1, 1, 2), answer("v1", "INTEGER", 1, 2, 2)) == "other rows"
    assert kind(answer("about1", "DOUBLE", 1.0, 1.0), answer("about1", "DOUBLE", 1.0))


def test_order_counts_only_where_it_is_promised() -> None:
    answers = answer("v1", "INTEGER", 1, None), answer("v1", "INTEGER", None, 1)
    assert kind(*answers) is None
    assert kind(*answers, is_ordered=True) == "another order"


@pytest.mark.parametrize("outcome", [kind for kind in Outcome if kind is not Outcome.DATA_ERROR])
def test_only_a_data_error_matches_a_data_error(outcome: Outcome) -> None:
    assert kind(Answer(Outcome.DATA_ERROR, "one"), Answer(Outcome.DATA_ERROR, "other")) is None
    assert kind(Answer(Outcome.DATA_ERROR), Answer(outcome))
