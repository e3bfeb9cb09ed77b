"""A ratio is another's time over ours, so that more is better. A suite's is the geometric mean."""

import statistics
from collections.abc import Iterable

Seconds = dict[str, float]  # by query


def ratios_of(ours: Seconds, theirs: Seconds) -> dict[str, float]:
    """Of the queries that both have a time for."""
    return {name: theirs[name] / seconds for name, seconds in ours.items() if name in theirs}


def fastest(engines: Iterable[Seconds]) -> Seconds:
    """For each query, the least time that any engine has."""
    least: Seconds = {}
    for times in engines:
        least |= {name: min(seconds, least.get(name, seconds)) for name, seconds in times.items()}
    return least


def summarise(ratios: dict[str, float], other: str) -> str:
    worst = min(ratios, key=ratios.__getitem__)
    return (
        f"{statistics.geometric_mean(ratios.values()):.2f}x {other} (geometric mean of "
        f"{len(ratios)}); the worst query is {worst}, at {ratios[worst]:.2f}x"
    )
