-- Revenue by category from customers in Lisbon, in a made-up shop.
SELECT category, count(*) AS orders, sum(quantity * price::DECIMAL(6, 2)) AS revenue
FROM orders
JOIN customers ON customers.id = customer_id
JOIN products ON products.id = product_id
WHERE city = 'Lisbon' AND placed >= DATE '2025-01-01'
GROUP BY category
ORDER BY revenue DESC;
