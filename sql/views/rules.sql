-- The rules of every succeeded run. Their items are looked up as those of patterns are, in one set of lists for all runs.
CREATE VIEW {mining}.rules AS
FROM query($$
WITH frequent AS NOT MATERIALIZED (FROM stored_rule_items WHERE is_frequent),
dictionary AS (
    SELECT
        list(item ORDER BY run_id, code) AS all_items,
        list(coalesce(label, item) ORDER BY run_id, code) AS all_labels,
        list(support ORDER BY run_id, code) AS all_supports,
        list(seller_rank ORDER BY run_id, code) AS all_ranks
    FROM frequent
),
offsets AS (
    SELECT run_id, (sum(count(*)) OVER (ORDER BY run_id) - count(*))::INTEGER AS earlier_items
    FROM frequent
    GROUP BY run_id
),
placed AS (
    SELECT
        *,
        [code + earlier_items FOR code IN list_sort(antecedent, 'ASC')] AS places,
        consequent + earlier_items AS place
    FROM stored_rules
    JOIN stored_run_groups USING (run_id, group_id)
    JOIN offsets USING (run_id)
)
SELECT
    run_id,
    list_select(all_items, places) AS antecedent,
    list_select(all_labels, places) AS antecedent_labels,
    all_items[place] AS consequent,
    all_labels[place] AS consequent_label,
    support,
    antecedent_support,
    support::DOUBLE / antecedent_support AS confidence,
    support::DOUBLE * transactions / antecedent_support / all_supports[place] AS lift,
    amount::DECIMAL(31, 0) * unit AS utility,
    (amount::DECIMAL(31, 0) * unit)::DOUBLE / antecedent_support AS expected_utility,
    score::DOUBLE AS score,
    all_ranks[place] AS seller_rank,
    group_key,
    group_values::JSON AS group_values,
    dataset
FROM placed, dictionary
$$)
