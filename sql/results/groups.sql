-- The groups of a run with --by or --per-group.
SELECT group_key, group_values, transactions, positive_amount
FROM {mining}.stored_run_groups
WHERE run_id = {run_id} AND group_key IS NOT NULL
ORDER BY {plan/group_order}
