-- Random values for DuckDB. Each depends only on a name and a number, so a row of one table can
-- work out a value of another, and the data is the same on every run.

CREATE MACRO scaled(size) AS greatest(50, CAST(size * getvariable('scale_factor') AS BIGINT));

CREATE MACRO bits(name, n) AS hash(xor(hash(CAST(n AS BIGINT)), hash(name)));
-- Distinct for each number, and spread over all of BIGINT.
CREATE MACRO sparse(name, n) AS CAST(CAST(bits(name, n) AS HUGEINT) - 9223372036854775808 AS BIGINT);
CREATE MACRO token(name, n, width) AS right(printf('%016x', bits(name, n)), width);

-- Integers from 0 to below the size.
CREATE MACRO draw(name, n, size) AS CAST(bits(name, n) % CAST(size AS UBIGINT) AS BIGINT);
CREATE MACRO fraction(name, n) AS (draw(name, n, 9007199254740992) + 0.5e0) / 9007199254740992;
-- A power of 2 favours small numbers mildly, and 4 gives a tenth of the draws to the first 0.01%.
CREATE MACRO skewed(name, n, size, power) AS
    least(size - 1, CAST(floor(size * pow(fraction(name, n), power)) AS BIGINT));
-- Zipf's law: a number is drawn in proportion to its inverse.
CREATE MACRO zipf(name, n, size) AS CAST(floor(pow(size + 1, fraction(name, n))) AS BIGINT) - 1;

CREATE MACRO normal(name, n) AS
    sqrt(-2 * ln(fraction(name, n))) * cos(2 * pi() * fraction(name || ' angle', n));
CREATE MACRO money(cents) AS CAST(CAST(cents AS DECIMAL(12, 0)) * 0.01 AS DECIMAL(12, 2));
CREATE MACRO pick(name, n, choices) AS choices[1 + skewed(name, n, len(choices), 2)];
CREATE MACRO sometimes(name, n, percent, value) AS
    CASE WHEN draw(name, n, 100) < percent THEN value END;

-- Words of 4 to 10 letters, the same for the same number.
CREATE MACRO syllable(n) AS
    substring('bacedifogukalemiponurasetivozuha', CAST(1 + 2 * (n % 16) AS INTEGER), 2);
CREATE MACRO word(n) AS concat(
    syllable(n), syllable(n // 16),
    CASE WHEN n >= 256 THEN syllable(n // 256) END,
    CASE WHEN n >= 4096 THEN syllable(n // 4096) END,
    CASE WHEN n >= 65536 THEN syllable(n // 65536) END);
