"""A result as a table for people: its first and last rows, as text or as HTML."""

import html
from ctypes import c_size_t, string_at

from ._library import SqlType, library
from ._results import Result

_ROWS_AT_EACH_END = 10
_MOST_COLUMNS = 50
_MOST_CHARACTERS = 80
_MOST_BYTES_PER_CHARACTER = 4
_GAP = "…"


def _visible(text: str) -> str:
    shown = "".join(
        character if character.isprintable() else repr(character)[1:-1]
        for character in text[:_MOST_CHARACTERS]
    )
    return shown + _GAP * (len(text) > _MOST_CHARACTERS)


def _cell(result: Result, row: int, column: int) -> str | None:
    length = c_size_t()
    address = library.tqp_result_text(result.handle, row, column, length)
    if address is None:
        return None
    size = min(length.value, (_MOST_CHARACTERS + 1) * _MOST_BYTES_PER_CHARACTER)
    return _visible(string_at(address, size).decode(errors="ignore"))


class Excerpt:
    def __init__(self, result: Result) -> None:
        columns = result.on_host().columns[:_MOST_COLUMNS]
        self.names = [_visible(column.name.decode()) for column in columns]
        self.types: list[str] = [column.type_name.decode() for column in columns]
        self.are_numbers = [SqlType.TINYINT <= column.type <= SqlType.DOUBLE for column in columns]

        def cells(rows: range) -> list[list[str | None]]:
            return [[_cell(result, row, index) for index in range(len(columns))] for row in rows]

        count = result.row_count
        if count > 2 * _ROWS_AT_EACH_END:
            self.rows = cells(range(_ROWS_AT_EACH_END))
            self.rows.append([_GAP for _ in columns])
            self.rows += cells(range(count - _ROWS_AT_EACH_END, count))
        else:
            self.rows = cells(range(count))
        self.caption = f"{count:,} row{'s' * (count != 1)}"
        if len(columns) < len(result.columns):
            self.caption += f", and the first {len(columns)} of {len(result.columns):,} columns"

    def text(self) -> str:
        lines = [self.names, self.types]
        lines += [["NULL" if cell is None else cell for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(2, ["-" * width for width in widths])
        formats = [
            f"{{:{'>' if is_number else '<'}{width}}}"
            for is_number, width in zip(self.are_numbers, widths, strict=True)
        ]
        layout = "  ".join(formats)
        return "\n".join([*(layout.format(*line).rstrip() for line in lines), self.caption])

    def _html_row(self, tag: str, cells: list[str]) -> str:
        styled = (
            f'<{tag} style="text-align: {"right" if is_number else "left"}">{cell}</{tag}>'
            for cell, is_number in zip(cells, self.are_numbers, strict=True)
        )
        return f"<tr>{''.join(styled)}</tr>"

    def html(self) -> str:
        headings = [
            f"{html.escape(name)}<br><small>{type_name}</small>"
            for name, type_name in zip(self.names, self.types, strict=True)
        ]
        rows = (
            ["<i>NULL</i>" if cell is None else html.escape(cell) for cell in row]
            for row in self.rows
        )
        body = "".join(self._html_row("td", row) for row in rows)
        # The classes keep a notebook from reading dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            f"<thead>{self._html_row('th', headings)}</thead><tbody>{body}</tbody>"
            f"</table><small>{self.caption}</small></div>"
        )
