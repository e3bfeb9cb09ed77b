-- Each run of 28 rows is seven orders, of one to seven lines. Prices are worked out in cents.
WITH positions AS (
    SELECT
        n,
        CASE
            WHEN n % 28 < 1 THEN 0 WHEN n % 28 < 3 THEN 1 WHEN n % 28 < 6 THEN 2
            WHEN n % 28 < 10 THEN 3 WHEN n % 28 < 15 THEN 4 WHEN n % 28 < 21 THEN 5 ELSE 6
        END AS rank,
        n // 28 * 7 + rank AS sale,
        n % 28 - rank * (rank + 1) // 2 + 1 AS line
    FROM range($begin, $end) numbers(n)
), lines AS (
    SELECT
        *,
        DATE '1992-01-01' + CAST(draw('order date', sale, $date) AS INTEGER) AS ordered,
        ordered + CAST(30 + draw('commit date', n, 61) AS INTEGER) AS promised,
        1 + draw('part', n, $part) AS part_key,
        90000 + part_key // 10 % 20001 + part_key % 1000 * 100 AS price,
        1 + draw('quantity', n, 50) AS quantity,
        draw('discount', n, 11) AS discount
    FROM positions
)
SELECT
    CAST(sale // 8 * 32 + sale % 8 + 1 AS INTEGER) AS lo_orderkey,
    CAST(line AS INTEGER) AS lo_linenumber,
    CAST(1 + draw('customer', sale, $customer) AS INTEGER) AS lo_custkey,
    CAST(part_key AS INTEGER) AS lo_partkey,
    CAST(1 + draw('supplier', n, $supplier) AS INTEGER) AS lo_suppkey,
    CAST(year(ordered) * 10000 + month(ordered) * 100 + day(ordered) AS INTEGER) AS lo_orderdate,
    CASE draw('priority', sale, 5)
        WHEN 0 THEN '1-URGENT' WHEN 1 THEN '2-HIGH' WHEN 2 THEN '3-MEDIUM'
        WHEN 3 THEN '4-NOT SPECIFIED' ELSE '5-LOW'
    END AS lo_orderpriority,
    '0' AS lo_shippriority,
    CAST(quantity AS INTEGER) AS lo_quantity,
    CAST(price * quantity AS DECIMAL(15, 0)) * 0.01 AS lo_extendedprice,
    CAST((rank + 1) * (90000 + draw('total', sale, 7000000)) AS DECIMAL(15, 0)) * 0.01
        AS lo_ordtotalprice,
    CAST(discount AS INTEGER) AS lo_discount,
    CAST(price * quantity * (100 - discount) // 100 AS DECIMAL(15, 0)) * 0.01 AS lo_revenue,
    CAST(price * 6 // 10 AS DECIMAL(15, 0)) * 0.01 AS lo_supplycost,
    CAST(draw('tax', n, 9) AS INTEGER) AS lo_tax,
    CAST(year(promised) * 10000 + month(promised) * 100 + day(promised) AS INTEGER)
        AS lo_commitdate,
    CASE draw('ship mode', n, 7)
        WHEN 0 THEN 'REG AIR' WHEN 1 THEN 'AIR' WHEN 2 THEN 'RAIL' WHEN 3 THEN 'SHIP'
        WHEN 4 THEN 'TRUCK' WHEN 5 THEN 'MAIL' ELSE 'FOB'
    END AS lo_shipmode
FROM lines
