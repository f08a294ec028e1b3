-- Those rules.
SELECT antecedent, consequent, support, antecedent_support, score
FROM {mining}.stored_rules
JOIN ({inputs/rule_run}) USING (run_id, group_id)
