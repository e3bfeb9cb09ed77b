-- A query's name begins with what it is there to measure.

-- name: groups_sparse_key
SELECT user_id, count(*) AS events, sum(amount) AS spent, max(happened) AS last_seen
FROM events
GROUP BY user_id
ORDER BY events DESC, user_id
LIMIT 20;

-- name: groups_nearly_unique
SELECT repeats, count(*) AS pairs
FROM (SELECT user_id, item_id, count(*) AS repeats FROM events GROUP BY user_id, item_id) AS pairs
GROUP BY repeats
ORDER BY repeats;

-- name: groups_text_key
SELECT session_key, count(*) AS events, min(happened) AS began, max(happened) AS ended
FROM events
GROUP BY session_key
HAVING count(*) >= 11
ORDER BY session_key;

-- name: groups_long_text
SELECT url, count(*) AS hits, avg(latency) AS latency
FROM events
GROUP BY url
ORDER BY hits DESC, url
LIMIT 50;

-- name: groups_composite
SELECT kind, device, CAST(happened AS DATE) AS on_day, count(*) AS events, sum(amount) AS spent
FROM events
GROUP BY kind, device, CAST(happened AS DATE)
ORDER BY events DESC, kind, device, on_day
LIMIT 100;

-- name: groups_rollup
SELECT country, plan, city, count(*) AS members, max(reputation) AS best
FROM users
GROUP BY ROLLUP (country, plan, city)
HAVING count(*) >= 200
ORDER BY members DESC;

-- name: distinct_total
SELECT count(DISTINCT user_id) AS visitors, count(DISTINCT session_key) AS sessions,
    count(DISTINCT item_id) AS items
FROM events;

-- name: distinct_by_group
SELECT device, count(DISTINCT user_id) AS visitors, count(*) AS events
FROM events
GROUP BY device
ORDER BY visitors DESC, device
LIMIT 25;

-- name: distinct_set_operation
SELECT count(*) AS silent
FROM (
    SELECT follower_id FROM follows
    EXCEPT
    SELECT user_id FROM events WHERE kind IN ('purchase', 'review')
) AS difference;

-- name: join_unselective
SELECT country, plan, count(*) AS events, sum(amount) AS spent
FROM events JOIN users ON events.user_id = users.user_id
GROUP BY country, plan
ORDER BY country, plan;

-- name: join_text_key
SELECT category, count(*) AS events, sum(price) AS worth
FROM events JOIN items ON events.sku = items.sku
GROUP BY category
ORDER BY category;

-- name: join_composite_key
SELECT count(*) AS returned, sum(bought.amount) AS refunded
FROM events AS bought
JOIN events AS seen ON bought.user_id = seen.user_id AND bought.item_id = seen.item_id
WHERE bought.kind IN ('basket', 'purchase') AND seen.kind IN ('view', 'return')
    AND seen.happened > bought.happened;

-- name: join_many_to_many
SELECT tag, count(*) AS events, sum(amount) AS spent
FROM events JOIN tags ON events.item_id = tags.item_id
GROUP BY tag
ORDER BY events DESC, tag
LIMIT 30;

-- name: join_two_hops
SELECT EXTRACT(MONTH FROM near.since) AS in_month, count(*) AS paths
FROM follows AS near JOIN follows AS far ON near.followed_id = far.follower_id
WHERE far.since > near.since AND far.followed_id <> near.follower_id
GROUP BY EXTRACT(MONTH FROM near.since)
ORDER BY in_month;

-- name: join_skewed_build
SELECT kind, count(*) AS notices, min(since) AS oldest
FROM events JOIN follows ON events.user_id = follows.followed_id
WHERE kind IN ('review', 'return') AND device >= 200 AND since < CAST(happened AS DATE)
GROUP BY kind
ORDER BY kind;

-- name: join_outer
SELECT member.plan, referrer.plan AS referrer_plan, count(*) AS members, count(followed_id) AS links
FROM users AS member
LEFT JOIN users AS referrer ON member.referrer_id = referrer.user_id
LEFT JOIN follows ON follows.follower_id = member.user_id
GROUP BY member.plan, referrer.plan
ORDER BY member.plan, referrer_plan NULLS LAST;

-- name: join_anti
SELECT since, count(*) AS one_way
FROM follows AS link
WHERE NOT EXISTS (
    SELECT 1 FROM follows AS back
    WHERE back.follower_id = link.followed_id AND back.followed_id = link.follower_id)
GROUP BY since
ORDER BY since;

-- name: band_lookup
SELECT provider, count(*) AS events
FROM events JOIN networks ON address BETWEEN first_address AND last_address
WHERE kind = 'purchase'
GROUP BY provider
ORDER BY events DESC, provider
LIMIT 20;

-- name: band_with_key
SELECT promotion_id, count(*) AS events, sum(amount) AS spent
FROM events
JOIN promotions ON promotions.device = events.device AND happened >= starts AND happened < ends
GROUP BY promotion_id
ORDER BY events DESC, promotion_id
LIMIT 20;

-- name: band_self
SELECT one.site, count(*) AS coincidences
FROM readings AS one
JOIN readings AS other
    ON other.taken > one.taken AND other.taken <= one.taken + INTERVAL '10 minutes'
WHERE one.fault IS NOT NULL AND other.fault IS NOT NULL
GROUP BY one.site
ORDER BY one.site;

-- name: sort_integers
SELECT event_id, device FROM events ORDER BY event_id;

-- name: sort_text
SELECT city, handle, email FROM users ORDER BY city, handle DESC;

-- name: sort_mixed_keys
SELECT site, humidity, taken
FROM readings
WHERE temperature > 17
ORDER BY site DESC, humidity NULLS FIRST, taken;

-- name: sort_deep_page
SELECT event_id, url, latency FROM events ORDER BY url DESC, event_id LIMIT 20 OFFSET 10000;

-- name: window_top_per_group
SELECT kind, count(*) AS latest, sum(amount) AS spent
FROM (
    SELECT kind, amount,
        row_number() OVER (PARTITION BY user_id ORDER BY happened DESC, event_id) AS recency
    FROM events
) AS ranked
WHERE recency <= 2
GROUP BY kind
ORDER BY kind;

-- name: window_gaps
SELECT site, count(*) AS jumps
FROM (
    SELECT site, temperature - lag(temperature) OVER (PARTITION BY sensor_id ORDER BY taken) AS jump
    FROM readings
    WHERE site < 200
) AS steps
WHERE jump > 20
GROUP BY site
ORDER BY site;

-- name: window_moving
SELECT sensor_id, max(smoothed) AS highest
FROM (
    SELECT sensor_id,
        avg(pressure) OVER (
            PARTITION BY sensor_id ORDER BY taken ROWS BETWEEN 9 PRECEDING AND CURRENT ROW) AS smoothed
    FROM readings
    WHERE site < 100
) AS moving
GROUP BY sensor_id
ORDER BY highest DESC
LIMIT 20;

-- name: window_running_total
SELECT count(*) AS payments, max(so_far) AS total, sum(so_far) AS area
FROM (
    SELECT sum(amount) OVER (ORDER BY happened, event_id ROWS UNBOUNDED PRECEDING) AS so_far
    FROM events
    WHERE amount IS NOT NULL
) AS running;

-- name: text_search
SELECT kind, count(*) AS hits
FROM events
WHERE url LIKE '%source=%ka%' OR (url LIKE '%/mi%zu%' AND url NOT LIKE 'https://api.%')
GROUP BY kind
ORDER BY kind;

-- name: text_split
SELECT split_part(url, '/', 3) AS host, upper(split_part(url, '/', 4)) AS section,
    count(*) AS hits, max(length(url)) AS longest
FROM events
WHERE kind <> 'view'
GROUP BY split_part(url, '/', 3), upper(split_part(url, '/', 4))
ORDER BY hits DESC, host, section
LIMIT 40;

-- name: text_rewrite
SELECT substring(email, strpos(email, '@') + 1) AS domain, count(*) AS members,
    min(lower(country) || ':' || replace(handle, '_', ' ')) AS earliest, max(upper(city)) AS last_city
FROM users
GROUP BY substring(email, strpos(email, '@') + 1)
ORDER BY members DESC, domain
LIMIT 40;

-- name: doubles_statistics
SELECT site, avg(temperature) AS mean, stddev_samp(temperature) AS spread,
    corr(temperature, pressure) AS correlation, min(pressure) AS lowest, max(pressure) AS highest,
    var_pop(humidity) AS unrest, regr_slope(pressure, temperature) AS slope
FROM readings
GROUP BY site
ORDER BY site;

-- name: doubles_formula
SELECT CAST(floor(temperature / 2) AS INTEGER) AS band, count(*) AS readings,
    max(6.112 * exp(17.62 * temperature / (243.12 + temperature))) AS saturation,
    min(sqrt(pressure) * ln(pressure)) AS lowest
FROM readings
GROUP BY CAST(floor(temperature / 2) AS INTEGER)
ORDER BY band;

-- name: doubles_median
SELECT kind, percentile_cont(0.5) WITHIN GROUP (ORDER BY latency) AS typical,
    percentile_cont(0.99) WITHIN GROUP (ORDER BY latency) AS slow
FROM events
GROUP BY kind
ORDER BY kind;

-- name: nulls_aggregates
SELECT sensor_id, count(humidity) AS humid, avg(voltage) AS voltage, max(fault) AS fault,
    min(note) AS note, sum(coalesce(humidity, voltage * 10, 0)) AS filled
FROM readings
GROUP BY sensor_id
ORDER BY sensor_id
LIMIT 200;

-- name: nulls_as_keys
SELECT fault, note, count(*) AS readings,
    sum(CASE WHEN humidity > 80 OR voltage < 3.2 THEN 1 ELSE 0 END) AS doubtful
FROM readings
GROUP BY fault, note
ORDER BY readings DESC, fault NULLS FIRST, note NULLS FIRST
LIMIT 50;

-- name: wide_filter
SELECT * FROM events WHERE latency > 80;

-- name: wide_join
SELECT event_id, happened, kind, amount, handle, email, country, city, born, title, price, weight
FROM events
JOIN users ON events.user_id = users.user_id
JOIN items ON events.item_id = items.item_id
WHERE kind IN ('basket', 'purchase');

-- name: wide_sorted
SELECT * FROM events WHERE kind = 'click' ORDER BY happened, event_id;
