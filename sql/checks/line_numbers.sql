-- Whether item ids count the lines of each transaction from 1, or all the lines, with how many labels and numbers they have.
WITH numbered AS (
    SELECT
        transaction,
        {label} AS label,
        TRY_CAST(item AS BIGINT) AS number,
        row_number() OVER (PARTITION BY transaction ORDER BY source, line) AS place,
        lag(number) OVER (ORDER BY source, line) AS before
    FROM ({lines})
)
SELECT
    count(DISTINCT transaction) > 1 AND count(*) FILTER (number = place) > 0.95 * count(*) AS within,
    count(*) >= 4 AND count(*) FILTER (number > before) = count(*) - 1 AS throughout,
    count(*) AS lines,
    count(DISTINCT label) AS labels,
    count(DISTINCT number) AS numbers
FROM numbered
