"""The outermost ORDER BY, LIMIT and OFFSET of a query, found in its text.

This uses no engine's parser, since a GPU host has no DuckDB and tqpc is what is being judged.
"""

import re
from dataclasses import dataclass, replace

COMMENT_OR_TOKEN = re.compile(r"""(--.*|/\*(?s:.*?)\*/)|'[^']*'|"[^"]*"|\w+|\S""")
DIRECTION = re.compile(r"(\s+(ASC|DESC))?(\s+NULLS\s+(FIRST|LAST))?$", re.IGNORECASE)


def outline(sql: str) -> str:
    """The text in capitals and at its own positions, with all that is quoted or nested hidden."""
    characters, depth = [" "] * len(sql), 0
    for token in COMMENT_OR_TOKEN.finditer(sql):
        word = token[0]
        depth -= word == ")"
        if not token[1] and word != ";":
            visible = depth == 0 and word[0] not in "'\"" and word.isascii()
            characters[token.start() : token.end()] = word.upper() if visible else "_" * len(word)
        depth += word == "("
    return "".join(characters).rstrip()


def for_run(sql: str, run: int) -> str:
    """The query as a text of its own, so that no engine reuses a plan, with what it had sampled."""
    return f"{sql[: len(outline(sql))]} /* run {run} */"


@dataclass(frozen=True)
class QueryText:
    body: str  # up to the LIMIT
    limit: int | None
    offset: int

    @classmethod
    def parse(cls, sql: str) -> "QueryText":
        cut = re.search(r"(?:\bLIMIT\s+(\d+)\s*)?(?:\bOFFSET\s+(\d+))?$", outline(sql))
        assert cut
        return cls(sql[: cut.start()], int(cut[1]) if cut[1] else None, int(cut[2] or 0))

    def with_limit(self, limit: int | None) -> str:
        return self.body if limit is None else f"{self.body} LIMIT {limit}"

    def sort_keys(self) -> list[str]:
        shape = outline(self.body)
        clause = re.search(r"\bORDER\s+BY\b", shape)
        items = re.compile(r"[^,\s]([^,]*[^,\s])?").finditer(shape, clause.end()) if clause else []
        return [DIRECTION.sub("", self.body[item.start() : item.end()]) for item in items]

    def with_keys_as_columns(self, column_names: list[str]) -> tuple["QueryText", list[int]]:
        """Adds a column for each sort key that is not one yet, and says which are the keys."""
        names = [name.lower() for name in column_names]
        columns: list[int] = []
        added: list[str] = []
        for key in self.sort_keys():
            if key.isdigit():
                columns.append(int(key) - 1)
            elif key.upper() == "ALL":
                columns += range(len(names))
            elif re.fullmatch(r'\w+|"[^"]*"', key) and (name := key.strip('"').lower()) in names:
                columns.append(names.index(name))
            else:
                columns.append(len(names) + len(added))
                added.append(f", {key} AS sort_key_{len(added)} ")
        select_list_end = re.search(r"\bFROM\b|$", outline(self.body))
        assert select_list_end
        head, tail = self.body[: select_list_end.start()], self.body[select_list_end.start() :]
        return replace(self, body=head + "".join(added) + tail), columns
