-- The succeeded run of rules that serves the asked dataset and group, or for NULL no group: the newest named `live`, or
-- else the newest of items. One without rules, or of categories, serves only if there is no other.
SELECT g.run_id, g.group_id
FROM {mining}.runs AS r
JOIN {mining}.stored_run_groups AS g ON g.run_id = r.run_id
WHERE r.dataset = asked.dataset AND r.mode = 'rules' AND g.group_key IS NOT DISTINCT FROM asked.group_key
    AND {among}
ORDER BY
    r.name IS NOT DISTINCT FROM 'live' AND r.pattern_count > 0 DESC,
    contains(r.parameters::VARCHAR, '"level":'),
    r.pattern_count > 0 DESC,
    g.run_id DESC
LIMIT 1
