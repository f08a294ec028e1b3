-- One pattern for each step of the skyline of each group's patterns.
SELECT pattern_id AS key
FROM (
    SELECT group_id, support, max(amount) AS best, arg_max(pattern_id, (amount, -pattern_id)) AS pattern_id
    FROM {mining}.stored_patterns
    WHERE run_id = {run_id}
    GROUP BY group_id, support
)
QUALIFY coalesce(
    best > max(best) OVER (PARTITION BY group_id ORDER BY support DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
    true
)
