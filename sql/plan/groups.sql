-- Each group's name, its number of transactions and the sum of their TUs. Unless `per_group`, all lines are one group.
WITH lines AS NOT MATERIALIZED ({lines}),
transaction_utility AS ({stages/transaction_utility})
SELECT
    CASE WHEN {per_group} THEN t.group_id ELSE 0 END AS number,
    CASE WHEN {per_group} THEN group_values END AS name,
    count(*),
    sum(tu)::BIGINT
FROM transaction_utility
JOIN {mining}.stored_transactions AS t USING (tid)
JOIN {mining}.stored_groups USING (dataset_id, group_id)
WHERE dataset_id = {dataset_id}
GROUP BY number, name
ORDER BY number
