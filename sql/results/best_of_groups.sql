-- The few best patterns in each of some groups of a run.
SELECT pattern_id
FROM {mining}.stored_patterns
WHERE run_id = {run_id} AND group_id IN ({group_ids})
QUALIFY row_number() OVER (PARTITION BY group_id ORDER BY {order}) <= {few}
