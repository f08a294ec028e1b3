-- The lines to leave out, given those that are `marked` as no sales.
-- A negative one stays if it takes back a sale that stays: one of the same item in its order or, unless it is only
-- `flagged`, one in another order. And a negative line without a mark goes with the marked sale that it takes back.
WITH lines AS NOT MATERIALIZED (
    SELECT *, {marked} AS marked, coalesce({negative}, false) AS negative, {flagged} AS flagged
    FROM {staged}
),
mixed AS (SELECT transaction FROM lines WHERE negative INTERSECT SELECT transaction FROM lines WHERE marked),
placed AS (
    SELECT
        *,
        bool_or(NOT marked AND NOT negative) OVER own_item AS item_stays,
        bool_or(marked AND NOT negative) OVER own_item AS item_goes,
        bool_or(marked AND NOT negative) OVER (PARTITION BY transaction) AS order_goes
    FROM lines
    SEMI JOIN mixed USING (transaction)
    WINDOW own_item AS (PARTITION BY transaction, item)
)
SELECT source, line FROM lines ANTI JOIN mixed USING (transaction) WHERE marked
UNION ALL
SELECT source, line
FROM placed
WHERE CASE
    WHEN NOT negative THEN marked
    WHEN marked THEN NOT item_stays AND (flagged OR order_goes)
    ELSE item_goes AND NOT item_stays AND NOT flagged
END
