SELECT
    id AS s_suppkey,
    'Supplier#' || digits AS s_name,
    address AS s_address,
    city AS s_city,
    nation AS s_nation,
    region AS s_region,
    phone AS s_phone
FROM ($party) party
ORDER BY id
