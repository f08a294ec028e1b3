-- The transactions whose lines have different days. A late order may straddle midnight: its lines are then hours apart
-- or, if the file has no times, `overnight`. 1/2/2024 is read both ways, and the reading with the shorter span counts.
-- `suspects` has each one's `text` for its moment, and `readings` reads those of `written`.
WITH written AS (SELECT DISTINCT suspect, text FROM ({suspects})),
read AS (
    SELECT
        text,
        TRY_CAST(text AS DOUBLE) * 86400 AS counted,  -- Some exports only number their days.
        coalesce(epoch(coalesce(day_first, month_first, year_first)), counted) AS a,
        coalesce(epoch(coalesce(month_first, day_first, year_first)), counted) AS b
    FROM ({readings})
),
moments AS (SELECT suspect, {date} AS date, a, b FROM written JOIN read USING (text)),
spans AS (
    SELECT least(max(a) - min(a), max(b) - min(b)) AS span, bool_or(a % 86400 <> 0) AS timed, min(date) AS first_date
    FROM moments
    GROUP BY suspect
    HAVING count(DISTINCT coalesce(floor(a / 86400)::VARCHAR, date)) > 1 AND coalesce(span > 6 * 3600, true)
)
SELECT
    count(*) FILTER (NOT overnight) AS apart,
    count(*) FILTER (overnight) AS overnight,
    count(DISTINCT first_date) FILTER (overnight) AS nights
FROM (SELECT *, coalesce(span = 86400 AND NOT timed, false) AS overnight FROM spans)
