-- Staged transactions that the dataset already has, but with other lines, or another group, time or customer.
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
SELECT
    tid,
    transaction,
    tid IN (SELECT tid FROM different) OR group_values <> stored_group AS other_lines,
    time IS DISTINCT FROM stored_time OR customer IS DISTINCT FROM stored_customer AS other_context,
    coalesce(time::DATE <> stored_time::DATE, false) OR group_values <> stored_group AS elsewhere
FROM {transactions}
WHERE NOT new AND (other_lines OR other_context)
