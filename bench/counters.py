"""What a query did on its GPUs, which the last line of its timed steps tells."""

import re


def read_counters(steps: str) -> dict[str, int]:
    """The names are as printed, such as "streamed chunks"."""
    [line] = re.findall(r"^GPU: (.*)", steps, re.MULTILINE)
    return {name: int(count) for count, name in re.findall(r"(\d+) ([^,]+)", line)}
