-- Stored patterns with their items' names and their measures. A pattern stores codes, which number its
-- run's items from 1 in the order of their ids. All runs' items form one set of lists, because DuckDB
-- looks up a constant list for free but would copy a joined or sliced one for every pattern.
WITH dictionary AS (
    SELECT
        list(item ORDER BY run_id, code) AS all_items,
        list(coalesce(label, item) ORDER BY run_id, code) AS all_labels,
        list(support ORDER BY run_id, code) AS all_supports,
        list(ln(support) ORDER BY run_id, code) AS all_logs
    FROM stored_run_items
),
offsets AS (
    SELECT run_id, (sum(count(*)) OVER (ORDER BY run_id) - count(*))::INTEGER AS earlier_items
    FROM stored_run_items
    GROUP BY run_id
),
placed AS (
    SELECT *, [code + earlier_items FOR code IN list_sort(codes, 'ASC')] AS places
    FROM stored_patterns
    JOIN stored_run_groups USING (run_id, group_id)
    JOIN offsets USING (run_id)
)
SELECT
    run_id,
    pattern_id,
    list_select(all_items, places) AS items,
    list_select(all_labels, places) AS labels,
    length,
    amount::DECIMAL(31, 0) * unit AS utility,
    support,
    amount::DOUBLE / nullif(positive_amount, 0) AS utility_share,
    (amount::DECIMAL(31, 0) * unit)::DOUBLE / support AS utility_per_transaction,
    -- In logarithms, since the product of 80 small shares underflows.
    exp(ln(support) + (length - 1) * ln(transactions) - list_sum(list_select(all_logs, places))) AS lift,
    support::DOUBLE / list_max(list_select(all_supports, places)) AS all_confidence,
    layer,
    group_key,
    group_values::JSON AS group_values,
    dataset
FROM placed, dictionary
