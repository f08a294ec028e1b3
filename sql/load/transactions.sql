-- The found transactions with their tids. Those that the dataset `base` already has keep theirs. The `new` ones are
-- `written`, and so is any that is replaced.
WITH known AS (
    SELECT transaction, tid, group_values AS stored_group, time AS stored_time, customer AS stored_customer
    FROM {mining}.stored_transactions
    JOIN {mining}.stored_groups USING (dataset_id, group_id)
    WHERE dataset_id = $base
)
SELECT
    * EXCLUDE (tid, number, time, customer),
    coalesce(time, CASE WHEN $keeps_time THEN stored_time END) AS time,
    CASE WHEN $keeps_customer THEN stored_customer ELSE customer END AS customer,
    tid IS NULL AS new,
    tid IS NULL AS written,
    coalesce(tid, $first + row_number() OVER (ORDER BY tid IS NOT NULL, number) - 1)::INTEGER AS tid
FROM {found}
LEFT JOIN known USING (transaction)
