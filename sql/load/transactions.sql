-- The staged transactions, numbered in the order of their first lines. Those that the dataset `base`
-- already has keep their numbers.
WITH found AS (
    SELECT
        transaction AS spelling,
        transaction::VARCHAR AS transaction,
        min(source::BIGINT * {source_lines} + line) AS first_line,
        max(source::BIGINT * {source_lines} + line) AS last_line,
        count(*) AS lines,
        {first_group} AS group_values,
        {last_group} AS other_group
    FROM {staged}
    GROUP BY spelling
),
known AS (
    SELECT transaction, tid, group_values AS stored_group
    FROM {mining}.stored_transactions
    JOIN {mining}.stored_groups USING (dataset_id, group_id)
    WHERE dataset_id = $base
)
SELECT
    * EXCLUDE (tid),
    tid IS NULL AS new,
    coalesce(tid, $first + row_number() OVER (ORDER BY tid IS NOT NULL, first_line) - 1)::INTEGER AS tid
FROM found
LEFT JOIN known USING (transaction)
