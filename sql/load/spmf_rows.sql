-- The transactions of an SPMF file, `items:TU:utilities[:timestamp]`, a row for each item. The TU is never read.
WITH fields AS (
    SELECT
        line,
        text,
        row_number() OVER (ORDER BY line) AS transaction,
        string_split(
            CASE
                WHEN regexp_matches(text, '[^ -~]|  |^ | $| :|: ')
                THEN regexp_replace(trim(regexp_replace(text, '[\s\p{Zs}]+', ' ', 'g')), ' ?: ?', ':', 'g')
                ELSE text
            END,
            ':'
        ) AS field
    FROM {text_lines}
    WHERE NOT regexp_matches(text, '^[\s\p{Zs}\x1a]*([#%@]|$)')
),
-- PAMI separates by tabs, so that a name may have spaces.
lists AS (
    SELECT
        *,
        string_split(field[3], ' ') AS utilities,
        CASE
            WHEN {has_tabs} AND len(string_split(field[1], ' ')) > len(utilities) AND regexp_matches(field[1], '\pL')
            THEN regexp_split_to_array(trim(split_part(text, ':', 1), ' ' || chr(9)), ' *\t\s*')
            ELSE string_split(field[1], ' ')
        END AS items
    FROM fields
),
checked AS (
    SELECT
        *,
        CASE
            WHEN len(field) NOT IN (3, 4) OR field[1] = '' OR field[3] = ''
            THEN 'is not of the form items:total:utilities'
            WHEN len(items) <> len(utilities)
            THEN format('has {} items but {} utilities', len(items), len(utilities))
        END AS fault
    FROM lists
)
SELECT
    line,
    fault AS problem,
    CASE WHEN fault IS NOT NULL THEN left(text, 200) END AS excerpt,
    transaction,
    unnest(CASE WHEN fault IS NULL THEN items ELSE [NULL] END) AS item,
    unnest(CASE WHEN fault IS NULL THEN utilities ELSE [NULL] END) AS utility,
    field[4] AS timestamp
FROM checked
