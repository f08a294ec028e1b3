-- Each distinct value of a number column, read once with a decimal point and once with a decimal comma.
-- A reading is plain digits, or NULL. A `typed` value was a number in its source, not text.
WITH written AS (
    SELECT source, {column} AS raw, {typed} AS typed, {text} AS text, count(*) AS uses
    FROM {raw}
    GROUP BY source, {column}, typed
),
unmarked AS (
    SELECT
        *,
        regexp_full_match(text, '-?\d+(\.\d+)?') AS plain,
        CASE WHEN NOT plain THEN nullif(replace(replace(regexp_extract(text, {currency}), 'EUR', '€'), 'GBP', '£'), '')
        END AS currency,
        CASE WHEN NOT plain THEN
            trim(  -- Some exports put an apostrophe before a minus, so that no spreadsheet takes it for a formula.
                regexp_replace(regexp_replace(translate(text, '−–’', '--'''), {currency}, ''), '\p{Zs}+', ' ', 'g'), ' '''
            )
        END AS signed
    FROM written
),
bare AS (
    SELECT
        *,
        CASE
            WHEN plain THEN text
            WHEN signed = '-' AND (currency IS NOT NULL OR {dash_is_zero}) THEN '0'  -- How accounting formats show zero.
            WHEN regexp_matches(signed, '\d[.,]--?$') THEN rtrim(signed, '-') || '0'  -- 5,- is five, not minus five.
            WHEN signed LIKE '(%)' THEN '-' || trim(signed[2:-2])
            WHEN signed LIKE '_%-' THEN '-' || trim(signed[:-2])
            ELSE regexp_replace(signed, '^(?:\+|(-)) ?', '\1')
        END AS point,
        CASE WHEN typed THEN point ELSE translate(point, '.,', ',.') END AS comma
    FROM unmarked
)
SELECT source, raw, typed, uses, currency, {point_reading} AS as_point, {comma_reading} AS as_comma
FROM bare
