-- What customers and suppliers have in common. Each run of 250 has every city once.
SELECT
    n,
    CAST(n + 1 AS INTEGER) AS id,
    right(concat('00000000', n + 1), 9) AS digits,
    concat(draw('$table house', n, 1000), ' Street ', draw('$table street', n, 100000)) AS address,
    concat(left(nation || '     ', 9), place % 10) AS city,
    nation,
    region,
    concat(10 + nation_number, '-', 100 + draw('$table area', n, 900), '-',
        100 + draw('$table exchange', n, 900), '-', 1000 + draw('$table line', n, 9000)) AS phone
FROM (
    SELECT n, (n * 101 + draw('$table city', n // 250, 250)) % 250 AS place
    FROM range($begin, $end) numbers(n)
) places
JOIN (
    VALUES (0, 'ALGERIA', 'AFRICA'), (1, 'ARGENTINA', 'AMERICA'), (2, 'BRAZIL', 'AMERICA'),
        (3, 'CANADA', 'AMERICA'), (4, 'EGYPT', 'MIDDLE EAST'), (5, 'ETHIOPIA', 'AFRICA'),
        (6, 'FRANCE', 'EUROPE'), (7, 'GERMANY', 'EUROPE'), (8, 'INDIA', 'ASIA'),
        (9, 'INDONESIA', 'ASIA'), (10, 'IRAN', 'MIDDLE EAST'), (11, 'IRAQ', 'MIDDLE EAST'),
        (12, 'JAPAN', 'ASIA'), (13, 'JORDAN', 'MIDDLE EAST'), (14, 'KENYA', 'AFRICA'),
        (15, 'MOROCCO', 'AFRICA'), (16, 'MOZAMBIQUE', 'AFRICA'), (17, 'PERU', 'AMERICA'),
        (18, 'CHINA', 'ASIA'), (19, 'ROMANIA', 'EUROPE'), (20, 'SAUDI ARABIA', 'MIDDLE EAST'),
        (21, 'VIETNAM', 'ASIA'), (22, 'RUSSIA', 'EUROPE'), (23, 'UNITED KINGDOM', 'EUROPE'),
        (24, 'UNITED STATES', 'AMERICA')
) nations(nation_number, nation, region) ON nation_number = place // 10
