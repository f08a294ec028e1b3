-- The item that most of a run's best patterns have.
WITH best AS (
    SELECT codes FROM {mining}.stored_patterns WHERE run_id = {run_id} ORDER BY amount DESC, pattern_id LIMIT {best}
)
SELECT item, coalesce(min(label), item), count(*) AS patterns
FROM (SELECT unnest(codes) AS code FROM best)
JOIN {mining}.stored_run_items USING (code)
WHERE run_id = {run_id}
GROUP BY item
ORDER BY patterns DESC, item
LIMIT 1
