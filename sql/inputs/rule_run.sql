-- The asked dataset's newest succeeded run of rules that has the asked group, or for NULL that has no groups.
SELECT g.run_id, g.group_id
FROM {mining}.runs AS r
JOIN {mining}.stored_run_groups AS g ON g.run_id = r.run_id
WHERE r.dataset = asked.dataset AND r.mode = 'rules' AND g.group_key IS NOT DISTINCT FROM asked.group_key
    AND {among}
ORDER BY g.run_id DESC
LIMIT 1
