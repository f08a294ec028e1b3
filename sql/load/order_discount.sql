-- The rows with an `amount`: what is `owed` less a share of the order's discount, in proportion to each line's weight.
-- Rounding the running total, not each share, makes the shares add up to the discount exactly.
WITH weighed AS (
    SELECT *, greatest(coalesce({weight}, 0), 0)::HUGEINT AS weight, nullif(abs({discount}), 0) AS taken_off FROM ({rows})
),
summed AS (
    SELECT
        *,
        coalesce(max(taken_off) OVER own, 0) AS to_share,
        min(taken_off) OVER own <> max(taken_off) OVER own AS discounts_differ,
        greatest(sum(weight) OVER own, 1) AS all_weights,
        sum(weight) OVER (own ORDER BY item, weight, line ROWS UNBOUNDED PRECEDING) AS weight_so_far
    FROM weighed
    WINDOW own AS (PARTITION BY source, transaction)
)
SELECT *, TRY((
    {owed}
    - (2 * to_share * weight_so_far + all_weights) // (2 * all_weights)
    + (2 * to_share * (weight_so_far - weight) + all_weights) // (2 * all_weights)
)::BIGINT) AS amount
FROM summed
