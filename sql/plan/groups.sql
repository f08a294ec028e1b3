-- Each group's name, its number of transactions and the sum of their TUs.
WITH lines AS (SELECT tid, amount FROM {mining}.stored_lines WHERE dataset_id = {dataset_id}),
transaction_utility AS ({stages/transaction_utility})
SELECT group_id, group_values, count(*), sum(tu)::BIGINT
FROM transaction_utility
JOIN {mining}.stored_transactions AS t USING (tid)
JOIN {mining}.stored_groups USING (dataset_id, group_id)
WHERE dataset_id = {dataset_id}
GROUP BY group_id, group_values
ORDER BY group_id
