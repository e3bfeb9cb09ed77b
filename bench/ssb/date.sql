SELECT
    CAST(year(day) * 10000 + month(day) * 100 + day(day) AS INTEGER) AS d_datekey,
    concat(month_name, ' ', day(day), ', ', year(day)) AS d_date,
    CASE dayofweek(day)
        WHEN 0 THEN 'Sunday' WHEN 1 THEN 'Monday' WHEN 2 THEN 'Tuesday' WHEN 3 THEN 'Wednesday'
        WHEN 4 THEN 'Thursday' WHEN 5 THEN 'Friday' ELSE 'Saturday'
    END AS d_dayofweek,
    month_name AS d_month,
    CAST(year(day) AS INTEGER) AS d_year,
    CAST(year(day) * 100 + month(day) AS INTEGER) AS d_yearmonthnum,
    concat(left(month_name, 3), year(day)) AS d_yearmonth,
    CAST(dayofweek(day) + 1 AS INTEGER) AS d_daynuminweek,
    CAST(day(day) AS INTEGER) AS d_daynuminmonth,
    CAST(dayofyear(day) AS INTEGER) AS d_daynuminyear,
    CAST(month(day) AS INTEGER) AS d_monthnuminyear,
    CAST(dayofyear(day) // 7 + 1 AS INTEGER) AS d_weeknuminyear,
    season AS d_sellingseason,
    CAST(dayofweek(day) = 6 AS INTEGER) AS d_lastdayinweekfl,
    CAST(day(day + 1) = 1 AS INTEGER) AS d_lastdayinmonthfl,
    CAST(month(day) * 100 + day(day) IN (101, 1224) AS INTEGER) AS d_holidayfl,
    CAST(dayofweek(day) BETWEEN 1 AND 5 AS INTEGER) AS d_weekdayfl
FROM (SELECT DATE '1992-01-01' + CAST(n AS INTEGER) AS day FROM range($begin, $end) numbers(n)) days
JOIN (
    VALUES (1, 'January', 'Winter'), (2, 'February', 'Winter'), (3, 'March', 'Winter'),
        (4, 'April', 'Spring'), (5, 'May', 'Summer'), (6, 'June', 'Summer'), (7, 'July', 'Summer'),
        (8, 'August', 'Summer'), (9, 'September', 'Fall'), (10, 'October', 'Fall'),
        (11, 'November', 'Christmas'), (12, 'December', 'Christmas')
) months(month_number, month_name, season) ON month_number = month(day)
ORDER BY day
