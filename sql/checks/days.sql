-- The transactions whose lines have different days. A late order may straddle midnight: its lines are then hours apart
-- or, if the file has no times, `overnight`. 1/2/2024 is read both ways, and the reading with the shorter span counts.
WITH written AS (
    SELECT DISTINCT
        suspect,
        regexp_replace(day, '[ T,]+\d\d?:\d\d.*', '') AS date,
        regexp_extract(concat_ws(' ', day, clock), '(?i)(\d\d?):(\d\d)[\d:.]* ?([ap]m)?', ['h', 'm', 'half']) AS time
    FROM ({suspects})
),
dates AS (
    SELECT
        text AS date,
        TRY_CAST(text AS DOUBLE) * 86400 AS counted,  -- Some exports only number their days.
        coalesce(epoch(coalesce(day_first, month_first, year_first)), counted) AS day_first,
        coalesce(epoch(coalesce(month_first, day_first, year_first)), counted) AS month_first
    FROM ({readings})
),
moments AS (
    SELECT
        suspect,
        date,
        TRY_CAST(time.h AS INTEGER) AS hour,
        CASE lower(time.half) WHEN 'am' THEN hour % 12 WHEN 'pm' THEN hour % 12 + 12 ELSE hour END AS hours,
        coalesce(3600 * hours + 60 * TRY_CAST(time.m AS INTEGER), 0) AS seconds,
        day_first + seconds AS a,
        month_first + seconds AS b
    FROM written
    JOIN dates USING (date)
),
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
