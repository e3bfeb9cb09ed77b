-- name: shops
CREATE TABLE shops AS
SELECT n AS shop_id, 'shop ' || n AS name, 'region ' || n % 5 AS region FROM range(40) numbers(n);

-- name: sales
CREATE TABLE sales AS
SELECT
    n * 7919 % 10007 AS sale_id,
    n * 31 % 37 AS shop_id,
    'product ' || n * n % 211 AS product,
    DATE '2024-01-01' + CAST(n * 53 % 366 AS INTEGER) AS sold,
    1 + n % 9 AS quantity,
    CAST(n * 613 % 9973 AS DECIMAL(8, 0)) * 0.01 AS price,
    CASE WHEN n % 3 > 0 THEN sqrt(n) END AS rating
FROM range(1000) numbers(n);
