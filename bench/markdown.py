"""Markdown tables, aligned so that they also read in a terminal."""


def table(columns: dict[str, list[str]]) -> str:
    """The first column is of names, and the others are of figures."""
    padded = []
    for index, (title, cells) in enumerate(columns.items()):
        width = max(map(len, [title, *cells]))
        pad, rule = (str.rjust, "-" * (width - 1) + ":") if index else (str.ljust, "-" * width)
        padded.append([pad(cell, width) for cell in [title, rule, *cells]])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*padded, strict=True))
