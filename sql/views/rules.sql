-- The rules of every succeeded run. Antecedents are named as patterns are, from one set of lists for all runs.
CREATE VIEW {mining}.rules AS
FROM query($$
WITH frequent AS NOT MATERIALIZED (FROM stored_rule_items WHERE is_frequent),
dictionary AS (
    SELECT list(item ORDER BY run_id, code) AS all_items, list(coalesce(label, item) ORDER BY run_id, code) AS all_labels
    FROM frequent
),
offsets AS (
    SELECT run_id, (sum(count(*)) OVER (ORDER BY run_id) - count(*))::INTEGER AS earlier_items
    FROM frequent
    GROUP BY run_id
),
placed AS (
    SELECT *, [code + earlier_items FOR code IN list_sort(antecedent, 'ASC')] AS places
    FROM stored_rules
    JOIN stored_run_groups USING (run_id, group_id)
    JOIN offsets USING (run_id)
)
SELECT
    r.run_id,
    list_select(all_items, places) AS antecedent,
    list_select(all_labels, places) AS antecedent_labels,
    c.item AS consequent,
    coalesce(c.label, c.item) AS consequent_label,
    r.support,
    antecedent_support,
    r.support / antecedent_support AS confidence,
    r.support::DOUBLE * transactions / antecedent_support / c.support AS lift,
    amount::DECIMAL(31, 0) * unit AS utility,
    (amount::DECIMAL(31, 0) * unit)::DOUBLE / antecedent_support AS expected_utility,
    score::DOUBLE AS score,
    c.seller_rank,
    group_key,
    group_values::JSON AS group_values,
    dataset
FROM placed AS r
JOIN frequent AS c ON c.run_id = r.run_id AND c.code = r.consequent
CROSS JOIN dictionary
$$)
