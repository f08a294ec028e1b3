-- The lines that are `marked` as returns, and whether each one's amount must change its sign. An order's returns turn
-- together, so that a coupon among them becomes a gain. A line without a minus beside others with one was exchanged.
SELECT source, line, sum(coalesce(revenue, amount)) OVER own > 0 AND NOT (has_minus AND {is_profit}) AS turns
FROM (SELECT *, coalesce({has_quantity} AND sold < 0, false) AS has_minus FROM {staged} WHERE {marked})
WINDOW own AS (PARTITION BY transaction, has_minus)
QUALIFY has_minus OR NOT bool_or(has_minus) OVER (PARTITION BY transaction)
