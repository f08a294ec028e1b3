-- What each item earns within some of a run's patterns, from the transactions that the run saw.
WITH members AS (
    SELECT pattern_id, group_id, length, item, item_id
    FROM (
        SELECT run_id, pattern_id, group_id, length, unnest(codes) AS code
        FROM {mining}.stored_patterns
        WHERE run_id = $run_id AND pattern_id IN (SELECT unnest($pattern_ids))
    )
    JOIN {mining}.stored_run_items USING (run_id, code)
    JOIN (SELECT item, item_id FROM {mining}.stored_items WHERE dataset_id = $dataset_id) USING (item)
),
found AS (
    SELECT pattern_id, item, amount
    FROM {mining}.stored_lines AS l
    JOIN members AS m USING (item_id)
    JOIN {mining}.stored_transactions AS t USING (dataset_id, tid)
    WHERE dataset_id = $dataset_id AND tid < $transactions AND (NOT $per_group OR t.group_id = m.group_id)
    QUALIFY count(*) OVER (PARTITION BY pattern_id, tid) = length
)
SELECT pattern_id, item, sum(amount)::DECIMAL(31, 0) * $unit::DECIMAL(7, 6)
FROM found
GROUP BY pattern_id, item
