-- The item that scores best for the most antecedents, among the shortest ones.
WITH rules AS NOT MATERIALIZED (FROM {mining}.stored_rules WHERE run_id = {run_id}),
leaders AS (
    SELECT arg_max(consequent, (score, -consequent)) AS code
    FROM rules
    WHERE len(antecedent) = (SELECT min(len(antecedent)) FROM rules)
    GROUP BY antecedent
)
SELECT item, coalesce(min(label), item), count(*) AS led, sum(count(*)) OVER ()
FROM leaders
JOIN {mining}.stored_rule_items USING (code)
WHERE run_id = {run_id}
GROUP BY item
ORDER BY led DESC, item
LIMIT 1
