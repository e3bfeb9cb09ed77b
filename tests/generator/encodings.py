"""How the numbers of a pattern become values, most of them near the edge of some width."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from .draw import Draw
from .tree import Node
from .values import (
    INTEGER_TYPES,
    SIGNED_TYPES,
    UNBOUNDED,
    Expression,
    Kind,
    Span,
    holds,
    quoted,
)

# With at most DECIMAL_SCALE digits after the point, any two decimals have a common type.
DECIMAL_MAGNITUDE = 10**24
DECIMAL_SCALE = 12

_EPOCH = datetime(1970, 1, 1)
_SECOND = 10**6
_DAY = 86400 * _SECOND
_OF_MICROSECONDS = (Kind.TIMESTAMP, Kind.INSTANT, Kind.TIME, Kind.INTERVAL)
_WIDTHS = (7, 7, 8, 15, 15, 16, 23, 24, 31, 31, 32, 53, 63, 63, 64, 70)

WORDS = (
    *("", " ", "a", "ab", "abc", "abd", "b", "Ba", "A b", " a ", "a%", "a_c", "it's", "a,b,,c"),
    *("12", "-7", "1.5", "2020-01-05", "true", "abcdefgh", "abcdefghi", "abcdefghijklmnop"),
    *("abcdefghijklmnopq", "a long text, well over the thirty-two bytes of one vector"),
    *("é", "É", "straße", "Ωμέγα", "жук", "日本語", "a😀b", "ǆ"),
)
_POOLS = {
    Kind.TEXT: WORDS,
    Kind.BLOB: ("", "a", "ab", r"\x00", r"a\x00", r"\xFF", r"\x7F\x80", "abcdefghijklmnopq"),
    Kind.FLOAT: (
        *("nan", "nan", "-0.0", "-0.0", "0.0", "0.0", "inf", "-inf", "1", "-1", "0.1", "2.5"),
        *("-1.5", "127.25", "16777216", "1e30", "-1e30", "1e-30", "4294967296"),
    ),
    Kind.DATE: (
        *("1970-01-01", "1969-12-31", "2000-02-29", "2020-01-31", "2020-12-31", "2021-01-03"),
        *("1900-03-01", "2024-12-30", "1600-02-29", "8000-12-31"),
    ),
    Kind.TIMESTAMP: (
        *("1970-01-01 00:00:00", "1969-12-31 23:59:59.999999", "2000-02-29 12:00:00"),
        *("2020-01-31 23:59:59.5", "2038-01-19 03:14:08", "1700-06-15 01:02:03.000004"),
    ),
    Kind.TIME: ("00:00:00", "00:00:00.000001", "12:00:00", "12:34:56.789", "23:59:59.999999"),
}


@dataclass(frozen=True)
class Linear:
    """Number n is base + step * n: of units, of a decimal's last digit, of days or microseconds."""

    kind: Kind
    domain: int
    base: int
    step: int
    scale: int = 0  # of a decimal; a float is divided by 4 to this power, or by 10 if it is 3
    prefix: str = ""  # of text

    @property
    def is_injective(self) -> bool:
        return self.kind not in (Kind.BOOLEAN, Kind.TIME, Kind.FLOAT)

    @property
    def _divisor(self) -> int:
        return 10 if self.scale == 3 else int(4**self.scale)

    def _units(self, reach: int) -> tuple[int, int]:
        return self.base, self.base + self.step * reach

    def count(self, top: int) -> int:
        """How many values the numbers up to `top` give."""
        return min(top + 1, 2) if self.kind is Kind.BOOLEAN else top + 1

    def formula(self, number: str) -> str:
        if self.kind in _OF_MICROSECONDS:
            elapsed = f"INTERVAL '{self.step} microseconds' * ({number})"
            start = _EPOCH + timedelta(microseconds=self.base)
            return elapsed if self.kind is Kind.INTERVAL else f"TIMESTAMP '{start}' + {elapsed}"
        units = f"({number})"
        if abs(self.base) > 2**62:
            units += "::HUGEINT"
        units += f" * {self.step}" * (self.step != 1) + f" + {self.base}" * (self.base != 0)
        return {
            Kind.BOOLEAN: "({}) % 2 = 0",
            Kind.INTEGER: "{}",
            Kind.DECIMAL: f"({{}})::DECIMAL(30,0) * {Decimal(1).scaleb(-self.scale):f}",
            Kind.FLOAT: f"({{}})::DOUBLE / {self._divisor}",
            Kind.TEXT: quoted(self.prefix) + " || ({})::VARCHAR",
            Kind.BLOB: "({})::VARCHAR",
            Kind.DATE: "DATE '1970-01-01' + ({})::INTEGER",
        }[self.kind].format(units)

    def literal(self, number: int) -> str:
        units = self.base + self.step * number
        match self.kind:
            case Kind.BOOLEAN:
                return "false" if units % 2 else "true"
            case Kind.INTEGER:
                return f"({units})" if units < 0 else str(units)
            case Kind.DECIMAL:
                return f"({Decimal(f'{units}e-{self.scale}'):f})"
            case Kind.FLOAT:
                text = repr(units / self._divisor)
            case Kind.TEXT | Kind.BLOB:
                text = f"{self.prefix}{units}"
            case Kind.DATE:
                text = str((_EPOCH + timedelta(units)).date())
            case Kind.INTERVAL:
                text = f"{units} microseconds"
            case _:
                moment = _EPOCH + timedelta(microseconds=units)
                text = str(moment.time() if self.kind is Kind.TIME else moment)
        return f"{quoted(text)}::{self.kind.type_name}"

    def typed(self, draw: Draw, reach: int) -> tuple[str, Expression]:
        """A type that holds the numbers up to `reach`, and what is known of them in it."""
        low, high = self._units(reach)
        if self.kind is Kind.INTEGER:
            return _integer_type(draw, (low, high))
        if self.kind is Kind.DECIMAL:
            return _decimal_type(draw, max(-low, high), self.scale)
        span = (low / self._divisor - 1, high / self._divisor + 1)
        return _plain_type(draw, self.kind, span)


@dataclass(frozen=True)
class Pool:
    """Number n is one of a few texts, cast to the column's type."""

    kind: Kind
    domain: int
    texts: tuple[str, ...]
    scale: int = 0
    is_injective = False

    def count(self, top: int) -> int:
        return min(top + 1, len(self.texts))

    def formula(self, number: str) -> str:
        arms = " ".join(
            f"WHEN {index} THEN {quoted(text)}" for index, text in enumerate(self.texts)
        )
        return f"CASE ({number}) % {len(self.texts)} {arms} END"

    def literal(self, number: int) -> str:
        text = self.texts[number % len(self.texts)]
        if self.kind in (Kind.INTEGER, Kind.DECIMAL):
            return f"({text})"
        return f"{quoted(text)}::{self.kind.type_name}"

    def typed(self, draw: Draw, reach: int) -> tuple[str, Expression]:
        if self.kind not in (Kind.INTEGER, Kind.DECIMAL):
            return _plain_type(draw, self.kind, UNBOUNDED)
        units = [int(text.replace(".", "")) for text in self.texts]
        if self.kind is Kind.INTEGER:
            return _integer_type(draw, (min(units), max(units)))
        return _decimal_type(draw, max(map(abs, units)), self.scale)


Encoding = Linear | Pool


def _integer_type(draw: Draw, span: Span) -> tuple[str, Expression]:
    types = INTEGER_TYPES if draw.chance(0.3, "unsigned") else SIGNED_TYPES
    fitting = [name for name, room in types.items() if holds(room, span)]
    tightest = min(fitting, key=lambda name: types[name][1])
    name = draw.pick(tightest, draw.choice(fitting), "BIGINT" if "BIGINT" in fitting else tightest)
    return name, Expression(Node(()), Kind.INTEGER, span, types[name])


def _decimal_type(draw: Draw, units: int, scale: int) -> tuple[str, Expression]:
    least = max(len(str(units)), scale + 1)
    precision = max(least, draw.pick(0, 4, 9, 15, 18, 19, 38))
    magnitude = units // 10**scale + 1
    facts = Expression(Node(()), Kind.DECIMAL, (-magnitude, magnitude), scale=scale)
    return f"DECIMAL({precision},{scale})", facts


def _plain_type(draw: Draw, kind: Kind, span: Span) -> tuple[str, Expression]:
    name = "FLOAT" if kind is Kind.FLOAT and draw.chance(0.3) else kind.type_name
    return name, Expression(Node(()), kind, span)


def _base_at_an_edge(draw: Draw, extent: int) -> int:
    """Puts one end of a column just within a width, or just beyond it."""
    edge: int = 2 ** draw.choice(_WIDTHS)
    return draw.pick(edge - 1 - extent, edge - extent, -edge, -edge - 1)


def _edges(draw: Draw, kind: Kind) -> Pool:
    if kind is Kind.INTEGER:
        edge = 2 ** draw.pick(*_WIDTHS, 127)
        beyond = draw.pick((), (), (edge,), (-edge - 1,)) if edge < 2**127 else ()
        lowest = draw.pick((), (-edge + (edge == 2**127), -1))
        return Pool(kind, draw.number(), tuple(map(str, (edge - 1, 0, *lowest, 1, *beyond))))
    scale, most = draw.pick(1, 2, 4), 10 ** draw.pick(4, 9, 18, 19, 24) - 1
    units = (most, 0, -most, 5 * 10 ** (scale - 1), -25 * 10 ** (scale - 1), 1)
    return Pool(kind, draw.number(), tuple(f"{Decimal(f'{n}e-{scale}'):f}" for n in units), scale)


def _linear(draw: Draw, kind: Kind, top: int) -> Linear:
    domain = draw.number()
    if kind in (Kind.INTEGER, Kind.DECIMAL):
        step = draw.pick(1, 1, 1, 1, 1, 2, 3, 1000, 100003, 2**33)
        base = _base_at_an_edge(draw, step * top) if draw.chance(0.4) else draw.pick(0, 0, 1, -3)
        return Linear(kind, domain, base, step, draw.pick(1, 2, 2, 4) * (kind is Kind.DECIMAL))
    if kind is Kind.FLOAT:
        return Linear(kind, domain, draw.pick(0, -5, 1000), draw.pick(1, 3), draw.randrange(4))
    if kind is Kind.TEXT:
        return Linear(kind, domain, 0, draw.pick(1, 1, 37), prefix=draw.choice(WORDS))
    if kind is Kind.DATE:
        return Linear(kind, domain, draw.pick(-3, 18255, 32767 - top, -40000), draw.pick(1, 1, 5))
    if kind in (Kind.BOOLEAN, Kind.BLOB):
        return Linear(kind, domain, 0, 1)
    base = 0 if kind is Kind.INTERVAL else draw.pick(-2 * _SECOND, 18320 * _DAY)
    return Linear(kind, domain, base, draw.pick(1, 250_000, 61 * _SECOND, _DAY // 4, _DAY + 1))


def draw_encoding(draw: Draw, kind: Kind, top: int) -> Encoding:
    if kind in (Kind.INTEGER, Kind.DECIMAL) and draw.chance(0.12):
        return _edges(draw, kind)
    texts = _POOLS.get(Kind.TIMESTAMP if kind is Kind.INSTANT else kind)
    if texts and draw.chance(0.5):
        return Pool(
            kind, draw.number(), tuple(draw.sample(texts, draw.randint(3, min(len(texts), 9))))
        )
    return _linear(draw, kind, top)
