-- The staged transactions, numbered in the order of their first lines. Those that the dataset `base`
-- already has keep their numbers. The `new` ones are `written`, and so is any that an upsert replaces.
WITH found AS (
    SELECT
        transaction AS spelling,
        transaction::VARCHAR AS transaction,
        min(source::BIGINT * {source_lines} + line) AS first_line,
        max(source::BIGINT * {source_lines} + line) AS last_line,
        count(*) AS lines,
        {first_group} AS group_values,
        {last_group} AS other_group,
        min(sold_at) FILTER (sold_at >= '1901-01-01' AND sold_at < '2200-01-01') AS own_time,  -- Others mean "unknown".
        min(buyer)::VARCHAR AS own_customer,
        min(buyer) <> max(buyer) AS is_shared
    FROM (SELECT *, {moment} AS sold_at, {customer} AS buyer FROM {staged} {join})
    GROUP BY spelling
),
known AS (
    SELECT transaction, tid, group_values AS stored_group, time AS stored_time, customer AS stored_customer
    FROM {mining}.stored_transactions
    JOIN {mining}.stored_groups USING (dataset_id, group_id)
    WHERE dataset_id = $base
)
SELECT
    * EXCLUDE (tid, own_time, own_customer),
    coalesce(own_time, CASE WHEN $keeps_time THEN stored_time END) AS time,
    CASE WHEN $keeps_customer THEN stored_customer ELSE own_customer END AS customer,
    tid IS NULL AS new,
    tid IS NULL AS written,
    coalesce(tid, $first + row_number() OVER (ORDER BY tid IS NOT NULL, first_line) - 1)::INTEGER AS tid
FROM found
LEFT JOIN known USING (transaction)
