-- Staged transactions that the dataset already has, but with other lines or in another group.
WITH stored AS (
    SELECT item_id, tid, amount * {base_factor} AS amount
    FROM {mining}.stored_lines
    WHERE dataset_id = $base AND tid IN (SELECT tid FROM {transactions} WHERE NOT new)
),
different AS (
    SELECT tid
    FROM ({known_lines}) AS staged
    FULL JOIN stored USING (item_id, tid)
    WHERE staged.amount IS DISTINCT FROM stored.amount
)
SELECT transaction, count(*) OVER ()
FROM {transactions}
WHERE tid IN (SELECT tid FROM different) OR group_values <> stored_group
ORDER BY tid
LIMIT 3
