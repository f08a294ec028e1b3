-- Staged transactions that the dataset already has, but with other lines, or another group, time or customer, other
-- returns, or other labels or categories of their items.
WITH known AS (SELECT tid FROM {transactions} WHERE NOT new),
stored AS (
    SELECT item_id, tid, amount * {base_factor} AS amount
    FROM {mining}.stored_lines
    WHERE dataset_id = $base AND tid IN (FROM known)
),
different AS (
    SELECT tid
    FROM ({known_lines}) AS staged
    FULL JOIN stored USING (item_id, tid)
    WHERE staged.amount IS DISTINCT FROM stored.amount
),
other_returns AS (
    SELECT tid
    FROM (
        SELECT item_id, tid FROM {returns}
        UNION ALL
        SELECT item_id, tid FROM {mining}.stored_returns WHERE dataset_id = $base AND tid IN (FROM known)
    )
    GROUP BY item_id, tid
    HAVING count(*) = 1
),
other_descriptions AS (
    SELECT tid
    FROM (
        SELECT item_id, tid, label, path FROM {unusual}
        UNION ALL
        SELECT item_id, tid, label, path FROM {mining}.stored_descriptions
        WHERE dataset_id = $base AND tid IN (FROM known) AND $compares_descriptions
    )
    GROUP BY item_id, tid, label, path
    HAVING count(*) = 1
)
SELECT
    tid,
    transaction,
    tid IN (SELECT tid FROM different) OR group_values <> stored_group AS other_lines,
    time IS DISTINCT FROM stored_time OR customer IS DISTINCT FROM stored_customer
        OR tid IN (FROM other_returns UNION ALL FROM other_descriptions) AS other_context,
    coalesce(time::DATE <> stored_time::DATE, false) OR group_values <> stored_group AS elsewhere
FROM {transactions}
WHERE NOT new AND (other_lines OR other_context)
