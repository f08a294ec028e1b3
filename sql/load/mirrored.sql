-- The share of the `marked` lines for which another line has the same item and the opposite amount.
SELECT sum(least(gone, back)) / nullif(sum(gone), 0)
FROM (
    SELECT count(*) FILTER ({marked} AND amount > 0) AS gone, count(*) FILTER (NOT {marked} AND amount < 0) AS back
    FROM {staged}
    WHERE {marked} OR amount < 0
    GROUP BY item, abs(amount)
)
