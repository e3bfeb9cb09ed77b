"""The scalar functions, as rows of text.

In a template, [a|b] is one of its alternatives, {text} is any expression of that kind, and the
other {names} are the operands of expressions.py, which keep within a function's domain.
"""

from dataclasses import dataclass

from .values import SIGNED_TYPES, UNBOUNDED, Kind, Span

_LENGTH = (0, 10**6)
_PART = (-(10**4), 10**4)
_BIG = (-(2**62), 2**62)


@dataclass(frozen=True)
class Form:
    template: str
    needs: str = ""  # features
    span: Span = UNBOUNDED  # of an integer, whose type must hold it
    weight: float = 1


_DATE_PARTS = "year|quarter|month|week|day|dayofweek|isodow|dayofyear|isoyear"
_CLOCK_PARTS = "hour|minute|second"
_UNITS = "year|quarter|month|week|day|hour|minute|second"
_STEP = "INTERVAL ({tiny}) [YEAR|MONTH|DAY|HOUR|MINUTE|SECOND]"
_ZONE = "'[UTC|Europe/Berlin|America/New_York|Asia/Kolkata|Australia/Lord_Howe]'"
_MOMENT = "[{date}|{timestamp}]"

EXACT = {
    Kind.BOOLEAN: [
        Form("({text} [LIKE|NOT LIKE] {pattern})", weight=4),
        Form("({text} LIKE {text})"),
        Form("({text} LIKE '[a!%|%!_%|!a%]' ESCAPE '!')", weight=0.3),
        Form("[contains|starts_with|ends_with]({text}, {word})", weight=2),
        Form("{integer}::BOOLEAN"),
        Form("({text} [ILIKE|NOT ILIKE] {pattern})", "functions", weight=2),
        Form("[isnan|isinf|isfinite]({float})", "functions"),
        Form("[regexp_matches|regexp_full_match]({text}, {regex})", "regex"),
    ],
    Kind.INTEGER: [
        Form("[length|strlen]({text})", span=_LENGTH, weight=2),
        Form("strpos({text}, {word})", span=_LENGTH),
        Form(f"[{_DATE_PARTS}]({_MOMENT})", span=_PART, weight=2),
        Form(f"EXTRACT([{_DATE_PARTS}|{_CLOCK_PARTS}] FROM {{timestamp}})", span=_PART),
        Form("({date} - {date})", span=(-(10**7), 10**7)),
        Form("{boolean}::INTEGER", span=(0, 1)),
        *(
            Form(f"TRY_CAST([{{integer}}|{{integer}}|{{decimal}}|{{digits}}] AS {name})", span=room)
            for name, room in SIGNED_TYPES.items()
        ),
        Form("TRY_CAST({integer} AS UTINYINT)", "unsigned", (0, 2**8 - 1), 0.5),
        Form("TRY_CAST([{integer}|{digits}] AS UBIGINT)", "unsigned", (0, 2**64 - 1), 0.5),
        # DuckDB wraps a float that rounds to just beyond a type: 127.5 becomes the TINYINT -128.
        Form("{moderate}::[SMALLINT|INTEGER|BIGINT]", span=_PART),
        Form("sign([{integer}|{double}])", "functions", (-1, 1)),
        Form("({integer} & {integer})::HUGEINT", "functions", SIGNED_TYPES["HUGEINT"]),
        Form("({integer} | {integer})::HUGEINT", "functions", SIGNED_TYPES["HUGEINT"], 0.5),
        Form("factorial({count} * 3)", "functions", _BIG, 0.2),
        Form("[round|trunc]({bigint} // 2, {tiny})", "functions", _BIG, 0.5),
        Form("levenshtein(left({text}, 99), {word})", "functions", _LENGTH, 0.3),
        Form("xor({bigint}, {bigint})", "functions", SIGNED_TYPES["BIGINT"], 0.5),
        Form("(~ {bigint})", "functions", SIGNED_TYPES["BIGINT"], 0.3),
        Form("({bigint} >> {count})", "functions", _BIG, 0.5),
        Form("({count} << {count})", "functions", (0, 255), 0.3),
        Form("bit_count({bigint})", "functions", (0, 64), 0.3),
        Form("[gcd|lcm]({offset}, {offset})", "functions", (0, 10**7), 0.5),
        Form("[ascii|unicode|bit_length]({text})", "functions", (-1, 2**24), 0.5),
        Form("octet_length({blob})", "blobs", _LENGTH, 0.5),
        Form(f"[{_CLOCK_PARTS}]({{time}})", "time", _PART, 0.5),
        Form(f"[{_DATE_PARTS}|{_CLOCK_PARTS}]({{instant}})", "time-zones", _PART, 0.5),
        Form(f"[century|decade|millennium|era]({_MOMENT})", "time-functions", _PART, 0.3),
        Form("yearweek({date})", "time-functions", (0, 10**6), 0.3),
        Form("[millisecond|microsecond]({timestamp})", "time-functions", (0, 10**8), 0.3),
        Form("[epoch_ms|epoch_us]({timestamp})", "time-functions", _BIG, 0.3),
        Form(f"date_diff('[{_UNITS}]', {{timestamp}}, {{timestamp}})", "time-functions", _BIG),
        Form("date_diff('[year|month|day]', {date}, {date})", "time-functions", _BIG, 0.5),
        Form("[day|hour|minute]({timestamp} - {timestamp})", "time-functions", _BIG, 0.3),
    ],
    Kind.FLOAT: [
        Form("({float} [+|-|*] {float})", weight=4),
        Form("({float} [+|-|*] {exact})"),
        Form("({float} / {signed})"),
        Form("({exact} / {exact})"),
        Form("({double} % {double})", weight=0.5),
        Form("[abs|floor|ceil]({float})", weight=2),
        Form("(- {float})"),
        Form("round({double})"),
        Form("round({moderate}, {tiny})", weight=0.5),
        Form("sqrt({positive})"),
        Form("{double}", weight=2),
        Form("{moderate}::FLOAT"),
        Form("TRY_CAST({digits} AS DOUBLE)", weight=0.5),
        Form("[trunc|even]({double})", "functions", weight=0.5),
        Form("[trunc|round_even]({moderate}, {tiny})", "functions", weight=0.5),
        Form("epoch([{timestamp}|{interval}])", "time-functions", weight=0.3),
    ],
    Kind.TEXT: [
        Form("({text} || {text})", weight=2),
        Form("concat({text}, [{text}|{integer}])"),
        Form("[upper|lower|trim|ltrim|rtrim]({text})", weight=3),
        Form("[trim|ltrim|rtrim]({text}, {word})"),
        # From before a text's start, DuckDB counts one way for ASCII and another for the rest.
        Form("substring({text}, {count} + 1[|, {count}])", weight=2),
        Form("[left|right]({text}, {tiny})", weight=2),
        Form("replace({text}, {word}, {word})"),
        Form("[{integer}|{integer}|{decimal}|{date}|{timestamp}|{boolean}]::VARCHAR", weight=3),
        # The sign of a computed NaN depends on the processor.
        Form("replace({signed}::VARCHAR, '-nan', 'nan')"),
        Form("({timestamp} - {timestamp})::VARCHAR", weight=0.3),
        Form("reverse({text})", "functions"),
        Form("repeat({text}, {tiny})", "functions", weight=0.5),
        Form("[lpad|rpad]({text}, {count} * 2, '[*|ab|é]')", "functions"),
        Form("split_part({text}, {word}, {tiny})", "functions"),
        Form("concat_ws({word}, {text}, {text})", "functions"),
        Form("translate({text}, '[abc|aé]', '[x|Ωyz]')", "functions", weight=0.5),
        Form("[hex|bin]([{text}|{bigint}])", "functions", weight=0.5),
        Form("md5({text})", "functions", weight=0.3),
        Form("chr({count} * [7|5000] + 65)", "functions", weight=0.3),
        Form("regexp_replace({text}, {regex}, '[x||<\\0>]'[|, 'g'])", "regex"),
        Form("regexp_extract({text}, {regex})", "regex"),
        Form("age({timestamp}, {timestamp})::VARCHAR", "time-functions", weight=0.3),
        Form("decode(encode({text}))", "blobs", weight=0.2),
        Form("{blob}::VARCHAR", "blobs", weight=0.5),
        Form("{time}::VARCHAR", "time", weight=0.3),
        Form("{instant}::VARCHAR", "time-zones", weight=0.3),
        Form(f"[dayname|monthname]({_MOMENT})", "time-functions", weight=0.5),
        Form("strftime({timestamp}, '[%Y-%m-%d|%H:%M:%S.%f|%j %a %b %y]')", "time-functions"),
    ],
    Kind.BLOB: [
        Form("({blob} || {blob})"),
        Form("encode({text})"),
        Form("{integer}::VARCHAR::BLOB"),
    ],
    Kind.DATE: [
        Form("({date} [+|-] {offset})", weight=3),
        Form("{timestamp}::DATE"),
        Form("make_date(2000 + {tiny}, {count} + 1, {count} * 5 + 1)"),
        Form("{date}::VARCHAR::DATE", weight=0.3),
        Form("{instant}::DATE", "time-zones", weight=0.5),
        Form(f"last_day({_MOMENT})", "time-functions"),
    ],
    Kind.TIMESTAMP: [
        Form(f"({_MOMENT} [+|-] {_STEP})", weight=3),
        Form("{date}::TIMESTAMP"),
        Form(f"date_trunc('[{_UNITS}]', {{timestamp}})", weight=2),
        Form("{timestamp}::VARCHAR::TIMESTAMP", weight=0.3),
        Form("({date} + {time})", "time"),
        Form(f"({{instant}} AT TIME ZONE {_ZONE})", "time-zones"),
        Form("time_bucket(INTERVAL '[15 minutes|2 days|3 months]', {timestamp})", "time-functions"),
        Form(
            "strptime(strftime({timestamp}, '%d/%m/%Y %H'), '%d/%m/%Y %H')",
            "time-functions",
            weight=0.3,
        ),
        Form("epoch_ms({offset} * 86400001::BIGINT)", "time-functions", weight=0.3),
        Form("{instant}::TIMESTAMP", "time-zones", weight=0.5),
    ],
    Kind.INSTANT: [
        Form(f"{_MOMENT}::TIMESTAMPTZ"),
        Form(f"({{timestamp}} AT TIME ZONE {_ZONE})"),
        Form(f"({{instant}} [+|-] {_STEP})"),
        Form(f"date_trunc('[{_UNITS}]', {{instant}})"),
    ],
    Kind.TIME: [
        Form("{timestamp}::TIME"),
        Form("make_time({count} * 4, {count} * 11, {count} / 4)", "time-functions", weight=0.3),
        Form("({time} [+|-] INTERVAL ({offset}) [HOUR|MINUTE|SECOND])"),
    ],
    # Intervals have no months, and their parts have one sign: equal ones are then alike.
    Kind.INTERVAL: [
        Form("({timestamp} - {timestamp})"),
        Form("(- {interval})"),
        Form("(INTERVAL ({offset}) [DAY|HOUR|SECOND])"),
    ],
}

# Engines may round these differently, so they appear only as a query's own results.
APPROXIMATE = [
    Form("[sin|cos|atan|tanh|asinh|cbrt|degrees|radians]({moderate})", "functions", weight=3),
    Form("[ln|log2|log10|lgamma]({positive})", "functions"),
    Form("[acosh|log]({positive} + 1)", "functions"),
    Form("[exp|tan|sinh|cosh|asin|acos]({unit})", "functions", weight=2),
    Form("pow({positive}, {tiny})", "functions"),
    Form("atan2({positive}, {moderate})", "functions"),
    Form("{integer}::DOUBLE"),
    Form("{decimal}::DOUBLE"),
]
