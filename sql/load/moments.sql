-- Texts as moments on a wall clock, read with the day, the month and the year first. A zone or an offset is dropped.
-- `texts` has `source` and `text`. `is_open` marks those whose order is not plain from how they are written.
WITH marked AS (SELECT *, {iso} AS iso FROM ({texts})),
tidied AS (
    SELECT
        source,
        text,
        regexp_replace(
            regexp_replace(regexp_replace(text, '\p{Zs}+', ' ', 'g'), ' ?(\(.*\)|\[.*\]| [A-Z][a-z]{3,}/\w+)$', ''),
            '(?i)^([^:]*\d\d,? \d\d?)[.h](\d\d)(?:\.(\d\d))?(\.\d+)?( ?[ap]m)?$', '\1:\2:\3\5'
        ) AS tidy
    FROM marked
    WHERE iso IS NULL
),
split AS (
    SELECT
        source,
        text,
        trim(regexp_replace(tidy, {clock}, ' ')) AS date,
        regexp_extract(tidy, {clock}, ['hour', 'minute', 'second', 'half']) AS clock
    FROM tidied
),
timed AS (
    SELECT
        *,
        TRY_CAST(clock.hour AS INTEGER) AS hour,
        CASE lower(clock.half) WHEN 'a' THEN hour % 12 WHEN 'p' THEN hour % 12 + 12 ELSE hour END AS hours,
        coalesce(TRY_CAST(replace(clock.second, ',', '.') AS DOUBLE), 0) AS seconds,
        CASE
            WHEN hour IS NULL THEN INTERVAL 0 DAY
            WHEN hours <= 24 AND clock.minute < '60' AND seconds < 61
            THEN to_seconds(3600 * hours + 60 * clock.minute::INTEGER + seconds)
        END AS since_midnight
    FROM split
),
spelled AS (
    SELECT
        date,
        CASE
            WHEN regexp_full_match(date, '\d{5}([.,]\d+)?|\d{9,19}(\.\d+)?') THEN replace(date, ',', '.')::DOUBLE
        END AS number,
        CASE WHEN number IS NULL THEN array_to_string([
            {month} FOR word IN regexp_extract_all(lower(date), '\d+|\pL+') IF NOT regexp_full_match(word, {filler})
        ], ' ') END AS words
    FROM (SELECT DISTINCT date FROM split)
),
counted AS (
    SELECT
        *,
        CASE
            WHEN number BETWEEN 29221 AND 99999 THEN (number - 25569) * 86400  -- A spreadsheet's day, from 1980.
            WHEN number >= 1e17 THEN number / 1e9
            WHEN number >= 1e14 THEN number / 1e6
            WHEN number >= 1e11 THEN number / 1e3
            WHEN number >= 1e8 THEN number
        END AS unix,
        current_date + 366 AS horizon  -- A number, or a year of two digits, is not read as a day past it.
    FROM spelled
),
dates AS (
    SELECT
        date,
        coalesce(
            CASE WHEN regexp_full_match(date, '(19|20)\d{6}(T?\d{4}(\d\d)?Z?)?')
                THEN try_strptime(rpad(translate(date, 'TZ', ''), 14, '0'), '%Y%m%d%H%M%S') END,
            CASE WHEN unix < epoch(horizon)
                THEN epoch_ms(if(number < 1e5, round(unix) * 1000, floor(unix * 1000 + 0.01))::BIGINT) END,
            CASE WHEN regexp_full_match(words, '\d{4} \w+ \d\d?')
                THEN try_strptime(words, ['%Y %m %d', '%Y %b %d']) END,
            CASE WHEN regexp_full_match(words, '(\d\d? \pL+|\pL+ \d\d?) \d\d(\d\d)?')
                THEN try_strptime(words, ['%d %b %y', '%d %b %Y', '%b %d %y', '%b %d %Y']) END
        ) AS sure,
        regexp_full_match(words, '\d\d? \d\d? \d{4}') AS is_long,
        regexp_full_match(words, '\d\d? \d\d? \d\d') AS is_short,
        [
            CASE
                WHEN is_long THEN one.long
                WHEN is_short AND one.short <= horizon THEN one.short
            END
            FOR one IN [
                {'long': try_strptime(words, '%d %m %Y'), 'short': try_strptime(words, '%d %m %y')},
                {'long': try_strptime(words, '%m %d %Y'), 'short': try_strptime(words, '%m %d %y')},
                {'long': NULL, 'short': if(regexp_matches(words, '^\d\d'), try_strptime(words, '%y %m %d'), NULL)}
            ]
        ] AS readings
    FROM counted
)
SELECT source, text, iso AS day_first, iso AS month_first, iso AS year_first, false AS is_open
FROM marked
WHERE iso IS NOT NULL
UNION ALL
SELECT
    source,
    text,
    coalesce(sure, readings[1]) + since_midnight,
    coalesce(sure, readings[2]) + since_midnight,
    coalesce(sure, readings[3]) + since_midnight,
    sure IS NULL
FROM timed
JOIN dates USING (date)
