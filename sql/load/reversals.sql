-- The lines that are marked as no sales, but must stay because they take back a sale that stays: one of the same item
-- in their order or, if they are not just `flagged`, one in another order.
SELECT source, line
FROM (
    SELECT *, {marked} AS marked, coalesce({negative}, false) AS negative, {flagged} AS flagged
    FROM {staged}
    WHERE transaction IN (SELECT transaction FROM {staged} WHERE {marked} AND {negative})
)
QUALIFY marked AND negative AND (
    bool_or(NOT marked AND NOT negative) OVER (PARTITION BY transaction, item)
    OR (NOT flagged AND NOT bool_or(marked AND NOT negative) OVER (PARTITION BY transaction))
)
