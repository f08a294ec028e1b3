-- Each item of each group with its support, utility and TWU, in the order of groups and then of ids.
-- TUs come from the `unrolled` lines, in which no category repeats what its items earn.
WITH transaction_utility AS (WITH lines AS NOT MATERIALIZED ({unrolled}) {stages/transaction_utility}),
item_twu AS (WITH lines AS NOT MATERIALIZED ({lines}) {stages/item_twu})
SELECT
    w.item AS key,
    (w.item // {width})::INTEGER AS group_id,
    i.item_id,
    coalesce(i.parent_id, -1) AS parent_id,
    w.support,
    w.amount,
    w.twu,
    i.item,
    i.label
FROM item_twu AS w
JOIN {items} AS i ON i.item_id = w.item % {width}
ORDER BY group_id, i.item
