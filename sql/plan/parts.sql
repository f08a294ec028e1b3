-- For each stored group and day that has a chosen transaction, the group of the scope that it falls in.
SELECT stored_group, day, (dense_rank() OVER (ORDER BY {plan/group_order}) - 1)::INTEGER AS group_id, group_values
FROM (
    SELECT group_id AS stored_group, day, json_object({members})::VARCHAR AS group_values
    FROM (SELECT DISTINCT dataset_id, group_id, day FROM ({transactions}))
    JOIN {mining}.stored_groups USING (dataset_id, group_id)
)
