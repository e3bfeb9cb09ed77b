-- Copies $begin to $end of the sample, each a day earlier than the last for two weeks. Copy 0 keeps
-- the real values. In the others, `draw` picks the rows that get what some query looks for.
SELECT * EXCLUDE (number, draw, days_earlier) REPLACE (
    WatchID - number AS WatchID,
    DATE '1970-01-01' + (EventDate - days_earlier)::INTEGER AS EventDate,
    TIMESTAMP '1970-01-01' + INTERVAL (EventTime - 86400 * days_earlier) SECOND AS EventTime,
    TIMESTAMP '1970-01-01' + INTERVAL (ClientEventTime) SECOND AS ClientEventTime,
    TIMESTAMP '1970-01-01' + INTERVAL (LocalEventTime) SECOND AS LocalEventTime,
    -- q19
    CASE WHEN draw % 9973 = 0 THEN 435090932899640449 ELSE UserID - number // 2 END AS UserID,
    -- q20 to q23
    CASE WHEN draw % 101 = 0 THEN URL || '&from=google'
         WHEN draw % 103 = 0 THEN URL || '&from=www.google.com'
         ELSE URL END AS URL,
    CASE WHEN draw % 31 = 0 THEN Title || ' - Google' ELSE Title END AS Title,
    -- q27, and q36 to q42
    CASE WHEN draw % 7 > 0 THEN 62 ELSE CounterID END AS CounterID,
    -- q38
    CASE WHEN draw % 5 = 0 THEN 1 ELSE IsLink END::SMALLINT AS IsLink,
    -- q40
    CASE WHEN draw % 23 = 0 THEN 3594120000172545465 ELSE RefererHash END AS RefererHash,
    -- q41, which skips 10,000 window sizes
    CASE WHEN draw % 3 = 0 THEN 2868770270353813622 ELSE URLHash END AS URLHash,
    (WindowClientWidth + coalesce(draw % 499, 0))::SMALLINT AS WindowClientWidth)
FROM (
    SELECT *,
           CASE WHEN number > 0 THEN WatchID % 1000003 * number % 1000003 END AS draw,
           number % 14 AS days_earlier
    FROM $sample, range($begin, $end) copies(number)
) copies
