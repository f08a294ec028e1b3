-- The rows with an `amount`: what is `owed` less a share of the order's discount, in proportion to each line's weight.
-- Rounding the running total, not each share, makes the shares add up to the discount exactly.
-- In an order of only returns, the discount makes the refund smaller.
WITH based AS (
    SELECT *, coalesce({weight}, 0)::HUGEINT AS basis, nullif(abs({discount}), 0) AS taken_off FROM ({rows})
),
weighed AS (
    SELECT
        *,
        if(max(basis) OVER own > 0, greatest(basis, 0), greatest(-basis, 1)) AS weight,
        if({is_revenue} AND max(basis) OVER own <= 0 AND min(basis) OVER own < 0, -1, 1) AS direction
    FROM based
    WINDOW own AS (PARTITION BY source, transaction)
),
summed AS (
    SELECT
        *,
        coalesce(max(taken_off) OVER own, 0) AS to_share,
        min(taken_off) OVER own <> max(taken_off) OVER own AS discounts_differ,
        sum(weight) OVER own AS all_weights,
        sum(weight) OVER (own ORDER BY item, weight, line ROWS UNBOUNDED PRECEDING) AS weight_so_far
    FROM weighed
    WINDOW own AS (PARTITION BY source, transaction)
)
SELECT *, TRY(({owed} - direction * (
    (2 * to_share * weight_so_far + all_weights) // (2 * all_weights)
    - (2 * to_share * (weight_so_far - weight) + all_weights) // (2 * all_weights)
))::BIGINT) AS amount
FROM summed
