-- Some wanted rows of a run, and the best of the others in each of some groups, each with its place in its group.
SELECT key, row_number() OVER ranked AS place
FROM (SELECT *, {is_wanted} AS is_wanted FROM (SELECT *, {key} AS key FROM {mining}.{view}))
WHERE run_id = {run_id} AND {in_groups}
WINDOW ranked AS (PARTITION BY group_key ORDER BY {order} ROWS UNBOUNDED PRECEDING)
QUALIFY is_wanted OR sum((NOT is_wanted)::INTEGER) OVER ranked <= {each}
