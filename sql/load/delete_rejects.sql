-- Removes the rejected rows of the transactions that are `gone`, and those that are named by themselves.
-- A row that could not be split into its cells has only its text to be known by. One without a time is as old as its load.
DELETE FROM {mining}.rejects
WHERE dataset = $dataset AND (
    {is_named}
    OR transaction IN (SELECT transaction FROM {gone})
    OR (column_name IS NULL AND regexp_matches(value, $words::VARCHAR))
    OR (time IS NULL AND dataset_version IN (
        SELECT version FROM {mining}.loads WHERE dataset = $dataset GROUP BY version HAVING max(loaded_at) < $before::DATE
    ))
)
RETURNING transaction, customer
