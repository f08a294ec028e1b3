-- For each transaction with a known customer, one that stands for all of that customer's in its group.
WITH known AS (
    SELECT s.group_id, tid, customer
    FROM {sizes} AS s
    JOIN {mining}.stored_transactions USING (tid)
    WHERE dataset_id = {dataset_id} AND customer IS NOT NULL
)
SELECT group_id, tid, first
FROM known
JOIN (SELECT group_id, customer, min(tid) AS first FROM known GROUP BY group_id, customer) USING (group_id, customer)
