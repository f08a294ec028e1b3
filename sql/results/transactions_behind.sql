-- The transactions that have a whole itemset, those where it earns most first.
WITH lines AS ({lines}),
whole AS (SELECT tid, sum(amount) AS amount FROM lines GROUP BY tid HAVING count(*) = $length)
SELECT transaction, amount::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS utility
FROM whole
JOIN {mining}.stored_transactions USING (tid)
WHERE dataset_id = $dataset_id
ORDER BY amount DESC, transaction
LIMIT $limit
