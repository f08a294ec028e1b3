-- Whether a column is `filled` on at most one line of each order, and on what share of the orders it is.
SELECT max(cells) <= 1, count(*) FILTER (cells > 0) / count(*), count(*) FILTER (lines > 1 AND cells > 0)
FROM (SELECT count(*) AS lines, count(*) FILTER ({filled}) AS cells FROM ({rows}) GROUP BY {order})
