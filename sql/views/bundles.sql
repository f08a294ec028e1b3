-- The bundles of every succeeded run: its patterns, with their evidence and their add-ons.
CREATE VIEW {mining}.bundles AS
FROM query($$
WITH named AS (
    SELECT
        run_id,
        pattern_id,
        list(item ORDER BY place) AS ids,
        list(coalesce(label, item) ORDER BY place) AS names
    FROM (
        SELECT run_id, pattern_id, unnest(add_ons) AS code, generate_subscripts(add_ons, 1) AS place
        FROM stored_bundles
    )
    JOIN stored_run_items USING (run_id, code)
    GROUP BY run_id, pattern_id
),
units AS (SELECT DISTINCT run_id, unit FROM stored_run_groups)
SELECT
    run_id,
    pattern_id,
    rank,
    items,
    labels,
    coalesce(ids, []) AS add_ons,
    coalesce(names, []) AS add_on_labels,
    length,
    support,
    expected_support,
    support / expected_support AS adjusted_lift,
    p_value,
    customers,
    top_customer_share,
    utility,
    excess_amount * unit::DOUBLE AS excess_utility,
    later_support,
    later_expected_support,
    holds,
    group_key,
    group_values,
    dataset
FROM stored_bundles
JOIN ({stages/measured_patterns}) USING (run_id, pattern_id)
JOIN units USING (run_id)
LEFT JOIN named USING (run_id, pattern_id)
$$)
