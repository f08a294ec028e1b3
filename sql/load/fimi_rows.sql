-- The transactions of a FIMI file, a row for each item.
WITH checked AS (
    SELECT
        line,
        text,
        row_number() OVER (ORDER BY line) AS transaction,
        regexp_full_match(text, '[\d\s\p{Zs}\x1a]+') AS sound
    FROM {text_lines}
    WHERE NOT regexp_matches(text, '^[\s\p{Zs}\x1a]*([#%@]|$)')
)
SELECT
    line,
    CASE WHEN NOT sound THEN 'is not whole numbers; for words, add --shape baskets --delimiter space' END AS problem,
    CASE WHEN NOT sound THEN left(text, 200) END AS excerpt,
    transaction,
    unnest(CASE WHEN sound THEN regexp_extract_all(text, '\d+') ELSE [NULL] END) AS item
FROM checked
