-- A payments network, a taxi fleet and a library. Most keys are text, and some rows are clustered.

CREATE MACRO account(n) AS concat(upper(word(skewed('bank', n, 40, 2))), '-', token('account', n, 16));
CREATE MACRO moment(name, n) AS
    TIMESTAMP '2022-01-01' + to_milliseconds(draw(name, n, 730 * 86400000::BIGINT));

CREATE VIEW accounts AS
SELECT
    account(n) AS account,
    sparse('holder', draw('holder of', n, scaled(500000))) AS holder_id,
    concat(word(zipf('surname', n, 60000)), ', ', word(draw('given', n, 900))) AS name,
    CAST(skewed('branch', n, 3000, 2) AS SMALLINT) AS branch,
    pick('currency', n, ['EUR', 'USD', 'GBP', 'JPY', 'CHF', 'SEK', 'BRL']) AS currency,
    sometimes('has closed', n, 12, CAST(moment('closed', n) AS DATE)) AS closed,
    sometimes('has credit', n, 35, money(10000 * draw('credit', n, 900))) AS credit
FROM range(scaled(700000)) numbers(n);

CREATE VIEW transfers AS
SELECT
    n * 16 + draw('serial', n, 16) AS serial,
    account(skewed('payer', n, scaled(700000), 1.5)) AS payer,
    account(zipf('payee', n, scaled(700000))) AS payee,
    moment('booked', n) AS booked,
    money(1 + CAST(exp(8 + 1.5 * normal('sum', n)) AS BIGINT)) AS total,
    sometimes('has fee', n, 15, money(draw('fee', n, 900))) AS fee,
    sometimes('has memo', n, 45, concat(pick('purpose', n, ['Invoice ', 'rent ', 'REFUND ', ' Gift ']),
        word(zipf('memo', n, 100000)), ' #', draw('reference', n, 100000))) AS memo,
    pick('channel', n, ['card', 'online', 'standing order', 'counter']) AS channel
FROM range(scaled(4000000)) numbers(n);

-- The days on which each rate held.
CREATE VIEW rates AS
SELECT
    currency,
    DATE '2022-01-01' + CAST(n * 30 AS INTEGER) AS valid_from,
    valid_from + 29 AS valid_to,
    money(50 + draw(currency, n, 100)) AS rate
FROM range(25) numbers(n), (SELECT DISTINCT currency FROM accounts);

CREATE VIEW rides AS
WITH drawn AS (
    SELECT n, 3 * exp(0.7 * normal('distance', n)) AS distance FROM range(scaled(7000000)) numbers(n)
)
SELECT
    sparse('driver', skewed('driven by', n, scaled(60000), 1.5)) AS driver_id,
    sometimes('is member', n, 55, sparse('holder', skewed('rider', n, scaled(500000), 2))) AS holder_id,
    moment('pickup', n) AS began,
    began + to_seconds(CAST(120 + 150 * distance AS BIGINT)) AS ended,
    CAST(skewed('origin', n, 2500, 2) AS INTEGER) AS origin,
    CAST(skewed('destination', n, 2500, 2) AS INTEGER) AS destination,
    48.8 + 0.05 * normal('north', n) AS latitude,
    2.3 + 0.08 * normal('east', n) AS longitude,
    distance,
    4 + 1.9 * distance + fraction('wait', n) AS fare,
    sometimes('has tip', n, 20, 6 * fraction('tip', n)) AS tip,
    sometimes('has stars', n, 7, CAST(5 - skewed('stars', n, 5, 3) AS INTEGER)) AS stars
FROM drawn;

CREATE VIEW closures AS
SELECT
    CAST(n AS INTEGER) AS closure_id,
    moment('closure', n) AS opens,
    opens + to_minutes(5 + draw('closed for', n, 200)) AS shuts
FROM range(8000) numbers(n);

CREATE VIEW papers AS
SELECT
    CAST(bits('paper', n) % 7 + 7 * n AS INTEGER) AS paper_id,
    concat('10.', 1000 + zipf('publisher', n, 800), '/', token('doi', n, 10)) AS doi,
    concat_ws(' ', word(zipf('one', n, 70000)), pick('link', n, ['of', 'für', 'in', 'à']),
        word(zipf('two', n, 70000)), word(zipf('three', n, 70000)), word(zipf('four', n, 70000)),
        sometimes('has subtitle', n, 30, '(' || word(draw('five', n, 70000)) || ')')) AS title,
    CAST(2024 - skewed('age', n, 70, 3) AS INTEGER) AS published,
    sometimes('has venue', n, 80, word(skewed('venue', n, 9000, 3))) AS venue
FROM range(scaled(1500000)) numbers(n)
ORDER BY bits('shelf', n);

-- The authors of a paper are neighbours.
CREATE VIEW authorships AS
WITH drawn AS (SELECT n, n // 3 AS paper FROM range(3 * scaled(1500000)) numbers(n))
SELECT
    CAST(bits('paper', paper) % 7 + 7 * paper AS INTEGER) AS paper_id,
    sparse('author', skewed('author of', n, scaled(900000), 2)) AS author_id
FROM drawn
WHERE draw('is listed', n, 10) < 8;
