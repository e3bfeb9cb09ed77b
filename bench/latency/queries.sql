-- name: count
SELECT count(*) FROM sales WHERE quantity > 4;

-- name: lookup
SELECT * FROM sales WHERE sale_id = 7919;

-- name: totals
SELECT sum(price * quantity), avg(rating), max(sold) FROM sales WHERE sold >= DATE '2024-06-01';

-- name: top
SELECT sale_id, product, price FROM sales ORDER BY price DESC, sale_id LIMIT 10;

-- name: groups
SELECT product, count(*), sum(price) FROM sales GROUP BY product ORDER BY product;

-- name: distinct
SELECT shop_id, count(DISTINCT product) FROM sales GROUP BY shop_id;

-- name: text
SELECT upper(product), length(product) FROM sales WHERE product LIKE '%t 1_5';

-- name: dates
SELECT date_trunc('month', sold) AS began, sum(quantity) FROM sales GROUP BY began ORDER BY began;

-- name: join
SELECT region, sum(price * quantity) AS revenue
FROM sales JOIN shops USING (shop_id)
GROUP BY region
ORDER BY revenue DESC;

-- name: subquery
SELECT name FROM shops
WHERE NOT EXISTS (SELECT 1 FROM sales WHERE sales.shop_id = shops.shop_id AND price > 98);

-- name: window
SELECT sale_id, rank() OVER (PARTITION BY shop_id ORDER BY price) FROM sales WHERE quantity = 1;
