-- The tid lists of the reorganized transactions, with the remaining utilities that make them the single
-- items' utility-lists. `rank` orders the items by rising TWU.
CREATE MACRO {mining}.utility_lists(dataset_name, min_utility) AS TABLE
WITH {stages/promising_lines},
tid_lists AS ({stages/tid_lists}),
ranked AS (SELECT *, row_number() OVER (ORDER BY twu, position) AS rank FROM promising)
SELECT
    id AS item,
    rank,
    transaction,
    amount::DECIMAL(31, 0) * ranked.unit AS utility,
    (sum(greatest(amount, 0)) OVER (PARTITION BY tid ORDER BY rank DESC) - greatest(amount, 0))::DECIMAL(31, 0)
        * ranked.unit AS remaining_utility
FROM tid_lists
JOIN ranked USING (position)
JOIN {mining}.stored_transactions USING (tid)
JOIN chosen USING (dataset_id)
