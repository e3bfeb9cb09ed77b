-- Five makers have five categories of 40 brands. Each run of 1000 parts has every brand once.
SELECT
    CAST(n + 1 AS INTEGER) AS p_partkey,
    concat('shade ', draw('first shade', n, 92), ' shade ', draw('second shade', n, 92)) AS p_name,
    concat('MFGR#', brand // 200 + 1) AS p_mfgr,
    concat(p_mfgr, brand // 40 % 5 + 1) AS p_category,
    concat(p_category, brand % 40 + 1) AS p_brand1,
    concat('shade ', draw('colour', n, 92)) AS p_color,
    concat('TYPE ', draw('type', n, 150)) AS p_type,
    CAST(1 + draw('size', n, 50) AS INTEGER) AS p_size,
    concat('BOX ', draw('container', n, 40)) AS p_container
FROM (
    SELECT n, (n * 383 + draw('brand', n // 1000, 1000)) % 1000 AS brand
    FROM range($begin, $end) numbers(n)
) brands
