-- The items that those rules were learned from.
SELECT group_id, code, item, label, name, seller_rank
FROM {mining}.stored_rule_items
JOIN ({inputs/rule_run}) USING (run_id, group_id)
