-- For an itemset: what each of its items earns in the transactions that have them all, the item's own
-- support, and the support of the other items without it.
WITH lines AS ({lines}),
held AS (SELECT tid, count(*) AS items, sum(item_id) AS id_sum FROM lines GROUP BY tid),
-- A transaction that lacks exactly one item names it by what is missing from the sum of the item numbers.
lacking AS (
    SELECT list_sum($item_ids) - id_sum AS item_id, count(*) AS transactions
    FROM held
    WHERE items = len($item_ids) - 1
    GROUP BY ALL
),
totals AS (
    SELECT
        item_id,
        count(*) AS item_support,
        count(*) FILTER (items = len($item_ids)) AS support,
        sum(amount) FILTER (items = len($item_ids)) AS amount
    FROM lines
    JOIN held USING (tid)
    GROUP BY item_id
)
SELECT
    item,
    coalesce(label, item),
    coalesce(amount, 0)::DECIMAL(31, 0) * $unit::DECIMAL(7, 6),
    coalesce(item_support, 0),
    coalesce(support, 0),
    coalesce(support, 0) + coalesce(transactions, 0)
FROM {mining}.stored_items
LEFT JOIN totals USING (item_id)
LEFT JOIN lacking USING (item_id)
WHERE dataset_id = $dataset_id AND item_id IN (SELECT unnest($item_ids))
ORDER BY item
