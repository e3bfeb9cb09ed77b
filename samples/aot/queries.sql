-- name: by_city
SELECT city, count(*) AS orders, sum(amount)::DOUBLE AS revenue
FROM orders JOIN customers ON customer = id
GROUP BY city
HAVING count(*) >= $least_orders::INTEGER
ORDER BY revenue DESC;
