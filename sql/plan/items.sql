-- Each item of each group with its support, utility and TWU, in the order of groups and then of ids.
WITH lines AS NOT MATERIALIZED ({lines}),
transaction_utility AS ({stages/transaction_utility}),
item_twu AS ({stages/item_twu})
SELECT
    w.item AS key,
    (w.item // {item_count})::INTEGER AS group_id,
    i.item_id,
    w.support,
    w.amount,
    w.twu,
    i.item,
    i.label
FROM item_twu AS w
JOIN {mining}.stored_items AS i ON i.dataset_id = {dataset_id} AND i.item_id = w.item % {item_count}
ORDER BY group_id, i.item
