-- The dataset's newest succeeded run of rules that has the group `group_name`, or for NULL that has no groups.
SELECT g.run_id, g.group_id
FROM {mining}.runs AS r
JOIN {mining}.stored_run_groups AS g ON g.run_id = r.run_id
WHERE r.dataset = dataset_name AND r.mode = 'rules' AND g.group_key IS NOT DISTINCT FROM group_name
ORDER BY g.run_id DESC
LIMIT 1
