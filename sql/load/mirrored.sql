-- Each order with `marked` sales, and whether another order takes back just those items and amounts. Such an order is
-- the twin of one other at most.
WITH sales AS (
    SELECT transaction, list_sort(list((item, amount))) AS lines FROM {staged} WHERE {marked} AND amount > 0 GROUP BY ALL
),
reversals AS (
    SELECT lines, count(*) AS orders
    FROM (
        SELECT list_sort(list((item, -amount))) AS lines
        FROM {staged}
        ANTI JOIN sales USING (transaction)
        WHERE amount < 0
        GROUP BY transaction
    )
    GROUP BY lines
)
SELECT transaction, row_number() OVER (PARTITION BY lines ORDER BY transaction) <= coalesce(orders, 0) AS has_twin
FROM sales
LEFT JOIN reversals USING (lines)
