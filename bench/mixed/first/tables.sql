-- A web shop with a social network, and its warehouses' sensors. No table is in the order of a key.

-- Item numbers fill a seventh of their range, and the popular ones are scattered through it.
CREATE MACRO item_id(n) AS CAST(n * 1000003 % (7 * scaled(400000) + 1) AS INTEGER);
CREATE MACRO category(n) AS word(300 + skewed('category', n, 600, 2));
CREATE MACRO moment(name, n) AS TIMESTAMP '2024-01-01' + to_seconds(draw(name, n, 366 * 86400));

CREATE VIEW users AS
SELECT
    sparse('user', n) AS user_id,
    concat(word(draw('first name', n, 3000)), '_', word(n)) AS handle,
    concat(word(n), '.', draw('mailbox', n, 100), '@', word(zipf('domain', n, 20000)),
        pick('suffix', n, ['.com', '.org', '.net', '.de', '.co.uk'])) AS email,
    upper(word(zipf('country', n, 180))) AS country,
    concat(word(skewed('city', n, 30000, 3)), pick('town', n, ['', 'ville', ' am See', 'ñas'])) AS city,
    sometimes('has birthday', n, 60, DATE '1950-01-01' + CAST(draw('born', n, 20000) AS INTEGER)) AS born,
    sometimes('was referred', n, 25, sparse('user', skewed('referrer', n, scaled(1000000), 3)))
        AS referrer_id,
    pick('plan', n, ['free', 'basic', 'family', 'business']) AS plan,
    exp(normal('reputation', n)) AS reputation
FROM range(scaled(1000000)) numbers(n);

CREATE VIEW follows AS
SELECT
    sparse('user', draw('follower', n, scaled(1000000))) AS follower_id,
    sparse('user', skewed('followed', n, scaled(1000000), 3)) AS followed_id,
    CAST(moment('since', n) AS DATE) AS since
FROM range(scaled(3000000)) numbers(n);

CREATE VIEW items AS
SELECT
    item_id(n) AS item_id,
    concat('SKU-', upper(token('sku', n, 12))) AS sku,
    concat_ws(' ', word(zipf('brand', n, 5000)), word(zipf('adjective', n, 50000)),
        word(zipf('noun', n, 50000)), sometimes('has model', n, 50, draw('model', n, 9000))) AS title,
    category(n) AS category,
    money(99 + skewed('price', n, 200000, 3)) AS price,
    sometimes('was weighed', n, 70, exp(normal('weight', n))) AS weight
FROM range(scaled(400000)) numbers(n);

CREATE VIEW tags AS
SELECT item_id(draw('tagged', n, scaled(400000))) AS item_id, word(skewed('tag', n, 20000, 2)) AS tag
FROM range(scaled(1200000)) numbers(n);

-- A session has about three events, all of one user.
CREATE VIEW events AS
WITH drawn AS (
    SELECT n, draw('session', n, scaled(2000000)) AS visit, skewed('item', n, scaled(400000), 4) AS item
    FROM range(scaled(6000000)) numbers(n)
)
SELECT
    sparse('event', n) AS event_id,
    token('session key', visit, 16) AS session_key,
    sparse('user', skewed('visitor', visit, scaled(1000000), 2)) AS user_id,
    item_id(item) AS item_id,
    concat('SKU-', upper(token('sku', item, 12))) AS sku,
    moment('visit', visit) + to_seconds(draw('delay', n, 3600)) AS happened,
    pick('kind', n, ['view', 'search', 'click', 'basket', 'purchase', 'review', 'return']) AS kind,
    concat('https://', pick('host', n, ['www', 'm', 'shop', 'api']), '.example.com/', category(item),
        '/', word(item), sometimes('has source', n, 40, '?source=' || word(zipf('source', n, 3000))))
        AS url,
    draw('address', visit, 4294967296) AS address,
    CAST(zipf('device', visit, 2000) AS INTEGER) AS device,
    sometimes('was paid', n, 30, money(skewed('amount', n, 500000, 3))) AS amount,
    sometimes('has coupon', n, 5, upper(word(zipf('coupon', n, 40000)))) AS coupon,
    40 * exp(normal('latency', n)) AS latency
FROM drawn;

-- Ranges of addresses that do not overlap, with gaps between them.
CREATE VIEW networks AS
WITH drawn AS (
    SELECT n, 4294967296 // scaled(40000) AS width FROM range(scaled(40000)) numbers(n)
)
SELECT
    n * width AS first_address,
    n * width + draw('extent', n, width) AS last_address,
    word(zipf('provider', n, 2000)) AS provider
FROM drawn
ORDER BY bits('network', n);

-- Periods that do overlap.
CREATE VIEW promotions AS
SELECT
    CAST(n AS INTEGER) AS promotion_id,
    CAST(draw('promoted', n, 2000) AS INTEGER) AS device,
    moment('start', n) AS starts,
    starts + to_hours(1 + skewed('duration', n, 500, 2)) AS ends
FROM range(12000) numbers(n);

CREATE VIEW readings AS
WITH drawn AS (
    SELECT n, draw('sensor', n, scaled(20000)) AS sensor, 15 + 8 * normal('heat', n) AS heat
    FROM range(scaled(8000000)) numbers(n)
)
SELECT
    CAST(sensor * 37 AS INTEGER) AS sensor_id,
    CAST(draw('site', sensor, 400) AS INTEGER) AS site,
    moment('taken', n) + to_microseconds(draw('instant', n, 1000000)) AS taken,
    heat AS temperature,
    1013 - heat + 5 * normal('pressure', n) AS pressure,
    sometimes('has humidity', n, 50, 100 * fraction('humidity', n)) AS humidity,
    sometimes('has voltage', n, 10, 3 + fraction('voltage', n)) AS voltage,
    sometimes('has fault', n, 3, CAST(zipf('fault', n, 500) AS INTEGER)) AS fault,
    sometimes('has note', n, 8, concat(word(zipf('note', n, 9000)), ' checked')) AS note
FROM drawn;
