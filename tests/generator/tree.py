"""SQL as a tree of text, which knows just enough about itself to be shrunk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """A node may occur several times in a tree, and then all occurrences change together."""

    parts: tuple[Node | str, ...]
    separator: str = ""
    role: str = ""  # a descendant with the same role can take this node's place
    simpler: tuple[str, ...] = ()  # and so can any of these texts
    optional: bool = False
    tie: str = ""  # when an optional node is removed, so are the others with its tie

    def __str__(self) -> str:
        return self.separator.join(map(str, self.parts))

    def children(self) -> list[Node]:
        return [part for part in self.parts if isinstance(part, Node)]

    def walk(self) -> Iterator[Node]:
        """This node and its descendants, the nearest first."""
        level = [self]
        while level:
            yield from level
            level = [child for node in level for child in node.children()]

    def edited(self, edits: Mapping[Node, Node | None]) -> Node:
        """A copy in which some descendants are replaced, or removed where the edit is None."""
        done = dict(edits)

        def edit(part: Node | str) -> Node | str | None:
            if isinstance(part, str):
                return part
            if part not in done:
                done[part] = rebuild(part)
            return done[part]

        def rebuild(node: Node) -> Node:
            parts = tuple(new for part in node.parts if (new := edit(part)) is not None)
            return node if parts == node.parts else replace(node, parts=parts)

        return rebuild(self)


def fill(template: str, *children: Node | str, role: str = "") -> Node:
    """Puts a child in the place of each {}."""
    first, *texts = template.split("{}")
    parts: list[Node | str] = [first]
    for child, text in zip(children, texts, strict=True):
        parts += child, text
    return Node(tuple(parts), role=role)


def optional(*parts: Node | str, tie: str = "", role: str = "") -> Node:
    return Node(parts, optional=True, tie=tie, role=role)


def listed(items: Iterable[Node | str], separator: str = ", ") -> Node:
    return Node(tuple(items), separator)


def some_of(items: Iterable[Node | str], separator: str = ", ") -> Node:
    """A list from which any item may be removed."""
    return listed(map(optional, items), separator)


def keyword(text: str, *simpler: str) -> Node:
    return Node((text,), simpler=simpler)
