-- The staged transactions, with a `number` in the order of their first lines. `figures` are what else is kept of them.
SELECT *, (row_number() OVER () - 1)::INTEGER AS number
FROM (
    SELECT
        transaction AS spelling,
        min(source::BIGINT * {source_lines} + line) AS first_line,
        max(source::BIGINT * {source_lines} + line) AS last_line,
        count(*) AS lines,
        {figures}
    FROM (SELECT *, {moment} AS sold_at, {customer} AS buyer FROM {staged} {join})
    GROUP BY spelling
    ORDER BY first_line
)
