-- Of a column's `value`, which is NULL where it is not filled: whether each order has it at most once, the share of the
-- orders that do, how many of those have several lines, whether it is always on the first, and whether it varies.
SELECT
    max(cells) <= 1,
    count(*) FILTER (cells > 0) / count(*),
    count(*) FILTER (lines > 1 AND cells > 0),
    bool_and(its_line = first_line),
    min(value) <> max(value)
FROM (
    SELECT
        count(*) AS lines,
        count({value}) AS cells,
        min(line) AS first_line,
        min(line) FILTER ({value} IS NOT NULL) AS its_line,
        min({value}) AS value
    FROM ({rows})
    GROUP BY {order}
)
