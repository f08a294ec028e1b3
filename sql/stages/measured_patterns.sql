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
),
looked_up AS (
    SELECT *, list_select(all_supports, places) AS item_supports, list_select(all_logs, places) AS item_logs
    FROM placed, dictionary
)
SELECT
    run_id,
    pattern_id,
    list_select(all_items, places) AS items,
    list_select(all_labels, places) AS labels,
    length,
    amount::DECIMAL(31, 0) * unit AS utility,
    support,
    {stages/measures},
    layer,
    group_key,
    group_values::JSON AS group_values,
    dataset
FROM looked_up
