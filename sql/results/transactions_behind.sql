-- The transactions of each group that have a whole itemset, those where it earns most first.
WITH lines AS ({lines}),
whole AS (SELECT group_id, tid, sum(amount) AS amount FROM lines GROUP BY group_id, tid HAVING count(*) = $length)
SELECT whole.group_id, transaction, amount::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS utility
FROM whole
JOIN {mining}.stored_transactions USING (tid)
WHERE dataset_id = $dataset_id
QUALIFY coalesce(row_number() OVER (PARTITION BY whole.group_id ORDER BY amount DESC, transaction) <= $limit, true)
ORDER BY amount DESC, transaction
