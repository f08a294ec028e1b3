-- One pattern for each step of the skyline of a run's patterns.
SELECT pattern_id
FROM (
    SELECT support, max(amount) AS best, arg_max(pattern_id, amount) AS pattern_id
    FROM {mining}.stored_patterns
    WHERE run_id = {run_id}
    GROUP BY support
)
QUALIFY coalesce(best > max(best) OVER (ORDER BY support DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), true)
