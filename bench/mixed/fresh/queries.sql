-- Do not tune against these: they are here to show whether the tuning was general.

-- name: groups_routes
SELECT origin, destination, count(*) AS rides, max(fare) AS dearest
FROM rides
GROUP BY origin, destination
ORDER BY rides DESC, origin, destination
LIMIT 30;

-- name: groups_two_texts
SELECT payer, payee, sum(total) AS moved
FROM transfers
GROUP BY payer, payee
ORDER BY moved DESC, payer, payee
LIMIT 10;

-- name: groups_driver_days
SELECT max(rides) AS busiest, count(*) AS shifts
FROM (SELECT count(*) AS rides FROM rides GROUP BY driver_id, CAST(began AS DATE)) AS shifts;

-- name: groups_cube
SELECT channel, EXTRACT(HOUR FROM booked) AS at_hour, EXTRACT(YEAR FROM booked) AS in_year,
    count(*) AS transfers, sum(total) AS moved
FROM transfers
GROUP BY CUBE (channel, EXTRACT(HOUR FROM booked), EXTRACT(YEAR FROM booked));

-- name: distinct_counterparties
SELECT payee, count(DISTINCT payer) AS payers
FROM transfers
GROUP BY payee
ORDER BY payers DESC, payee
LIMIT 15;

-- name: distinct_several
SELECT EXTRACT(MONTH FROM began) AS in_month, count(DISTINCT driver_id) AS drivers,
    count(DISTINCT holder_id) AS members
FROM rides
GROUP BY EXTRACT(MONTH FROM began)
ORDER BY in_month;

-- name: distinct_union
SELECT count(*) AS active
FROM (SELECT payer FROM transfers UNION SELECT payee FROM transfers) AS parties;

-- name: join_both_ends
SELECT source.currency AS sold, target.currency AS bought, sum(total) AS moved
FROM transfers
JOIN accounts AS source ON payer = source.account
JOIN accounts AS target ON payee = target.account
GROUP BY source.currency, target.currency
ORDER BY sold, bought;

-- name: join_coauthors
SELECT one.author_id, count(*) AS partners
FROM authorships AS one
JOIN authorships AS other ON one.paper_id = other.paper_id AND one.author_id <> other.author_id
GROUP BY one.author_id
ORDER BY partners DESC, one.author_id
LIMIT 20;

-- name: join_many_to_many
SELECT branch, count(*) AS rides, max(distance) AS furthest
FROM rides JOIN accounts ON rides.holder_id = accounts.holder_id
GROUP BY branch
ORDER BY branch;

-- name: join_skewed_semi
SELECT channel, count(*) AS answered
FROM transfers AS sent
WHERE EXISTS (SELECT 1 FROM transfers AS back WHERE back.payer = sent.payee AND back.payee = sent.payer)
GROUP BY channel
ORDER BY channel;

-- name: join_full
SELECT count(*) AS holders, count(rides) AS riding, count(held) AS banking, sum(rides * held) AS pairs
FROM (SELECT holder_id, count(*) AS rides FROM rides GROUP BY holder_id) AS riders
FULL JOIN (SELECT holder_id, count(*) AS held FROM accounts GROUP BY holder_id) AS holders
    ON riders.holder_id = holders.holder_id;

-- name: join_correlated
SELECT channel, count(*) AS largest
FROM transfers AS this
WHERE total = (SELECT max(total) FROM transfers AS other WHERE other.payer = this.payer)
GROUP BY channel
ORDER BY channel;

-- name: band_rates
SELECT branch, sum(total * rate) AS converted
FROM (SELECT branch, currency, total, booked FROM transfers JOIN accounts ON payer = account) AS paid
JOIN rates ON rates.currency = paid.currency AND CAST(booked AS DATE) BETWEEN valid_from AND valid_to
WHERE total > 100
GROUP BY branch
ORDER BY converted DESC, branch
LIMIT 10;

-- name: band_overlap
SELECT closure_id, count(*) AS delayed
FROM rides JOIN closures ON began < shuts AND ended > opens
WHERE origin < 40
GROUP BY closure_id
ORDER BY delayed DESC, closure_id
LIMIT 10;

-- name: sort_doubles
SELECT fare, origin FROM rides WHERE destination > 300 ORDER BY fare DESC;

-- name: sort_long_text
SELECT title, published FROM papers ORDER BY title, published;

-- name: sort_nullable
SELECT fee, payee, serial FROM transfers WHERE channel <> 'card' ORDER BY fee NULLS LAST, payee, serial DESC;

-- name: window_idle
SELECT EXTRACT(HOUR FROM ended) AS at_hour, count(*) AS quick
FROM (
    SELECT ended, lead(began) OVER (PARTITION BY driver_id ORDER BY began, ended) AS next_began
    FROM rides
    WHERE origin < 600
) AS gaps
WHERE next_began < ended + INTERVAL '6 hours'
GROUP BY EXTRACT(HOUR FROM ended)
ORDER BY at_hour;

-- name: window_balance
SELECT channel, count(*) AS beyond, max(received) AS most
FROM (
    SELECT channel, sum(total) OVER (PARTITION BY payee ORDER BY serial) AS received
    FROM transfers
    WHERE memo IS NOT NULL
) AS balances
WHERE received > 10000
GROUP BY channel
ORDER BY channel;

-- name: window_share
SELECT count(*) AS dear
FROM (SELECT fare, min(fare) OVER (PARTITION BY origin) AS cheapest FROM rides) AS compared
WHERE fare > 4 * cheapest;

-- name: window_ranks
SELECT published, max(place) AS venues, sum(tenth) AS tenths
FROM (
    SELECT published, dense_rank() OVER (PARTITION BY published ORDER BY venue) AS place,
        ntile(10) OVER (ORDER BY doi, paper_id) AS tenth
    FROM papers
    WHERE venue IS NOT NULL
) AS ranked
GROUP BY published
ORDER BY published;

-- name: text_clean
SELECT lower(left(trim(memo), 9)) AS opening, count(*) AS transfers, max(right(memo, 3)) AS ending
FROM transfers
WHERE memo IS NOT NULL
GROUP BY lower(left(trim(memo), 9))
ORDER BY transfers DESC, opening
LIMIT 25;

-- name: text_search
SELECT published, count(*) AS papers, sum(length(title) - length(replace(title, ' ', ''))) AS spaces
FROM papers
WHERE title ILIKE '%FÜR %ba%' OR reverse(doi) LIKE 'a_f%' OR title LIKE '%(%ha)'
GROUP BY published
ORDER BY published;

-- name: text_numbers
SELECT CAST(split_part(memo, '#', 2) AS INTEGER) % 97 AS check_digits, count(*) AS transfers,
    min(substring(payer, 1, 4) || '>' || substring(payee, 1, 4)) AS route
FROM transfers
WHERE memo LIKE '%#%'
GROUP BY CAST(split_part(memo, '#', 2) AS INTEGER) % 97
ORDER BY check_digits;

-- name: doubles_distance
SELECT origin, count(*) AS near, avg(fare / distance) AS per_kilometre
FROM rides
WHERE acos(sin(radians(latitude)) * 0.7524 + cos(radians(latitude)) * 0.6586
    * cos(radians(longitude - 2.35))) < 0.0135
GROUP BY origin
ORDER BY origin;

-- name: doubles_grid
SELECT floor(latitude * 500) AS north, floor(longitude * 500) AS east, count(*) AS rides,
    stddev_pop(fare) AS spread
FROM rides
GROUP BY floor(latitude * 500), floor(longitude * 500)
ORDER BY rides DESC, north, east
LIMIT 40;

-- name: nulls_ratings
SELECT driver_id, count(stars) AS rated, min(stars) AS worst, max(tip) AS best_tip,
    count(*) FILTER (WHERE holder_id IS NULL AND tip IS NOT NULL) AS generous_strangers
FROM rides
GROUP BY driver_id
ORDER BY rated DESC, driver_id
LIMIT 50;

-- name: nulls_outer
SELECT closed, count(*) AS transfers, sum(coalesce(fee, credit / 1000, 0)) > 500 AS costly
FROM transfers LEFT JOIN accounts ON payee = account AND (closed IS NOT NULL OR credit IS NULL)
GROUP BY closed
ORDER BY closed NULLS FIRST;

-- name: wide_statement
SELECT serial, booked, payer, payee, total, fee, memo, channel, name, branch, currency, credit
FROM transfers JOIN accounts ON payer = account
WHERE total > 60;

-- name: wide_sorted
SELECT * FROM rides WHERE tip IS NOT NULL ORDER BY driver_id, began;
