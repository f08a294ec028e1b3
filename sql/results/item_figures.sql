-- What each item earns in each group, and what the other lines of its transactions earn, losses included.
WITH lines AS ({lines}),
sums AS (
    SELECT group_id, item_id, count(*) AS support, sum(amount) AS own, sum(whole) AS whole
    FROM lines
    JOIN (SELECT tid, sum(amount)::BIGINT AS whole FROM lines GROUP BY tid) USING (tid)
    GROUP BY group_id, item_id
)
SELECT
    group_id,
    item,
    coalesce(label, item) AS label,
    support,
    own::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS utility,
    (whole - own)::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS rest_utility,
    whole::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS basket_utility,
    rest_utility::DOUBLE / support AS rest_per_transaction,
    own < 0 AND whole > 0 AS loss_leader
FROM sums
JOIN {items} USING (item_id)
