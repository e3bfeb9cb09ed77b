SELECT
    id AS c_custkey,
    'Customer#' || digits AS c_name,
    address AS c_address,
    city AS c_city,
    nation AS c_nation,
    region AS c_region,
    phone AS c_phone,
    CASE draw('segment', n, 5)
        WHEN 0 THEN 'AUTOMOBILE' WHEN 1 THEN 'BUILDING' WHEN 2 THEN 'FURNITURE'
        WHEN 3 THEN 'HOUSEHOLD' ELSE 'MACHINERY'
    END AS c_mktsegment
FROM ($party) party
ORDER BY id
