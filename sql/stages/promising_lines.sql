-- The stages that lead to the reorganized transactions at a minimum utility, for the public macros.
-- Reads the macro's arguments, `dataset_name` and `min_utility`.
chosen AS (SELECT dataset_id, unit FROM {mining}.stored_datasets WHERE dataset = dataset_name),
lines AS (SELECT tid, item_id AS item, amount FROM {mining}.stored_lines JOIN chosen USING (dataset_id)),
transaction_utility AS ({stages/transaction_utility}),
item_twu AS ({stages/item_twu}),
promising AS (
    SELECT t.item, i.item AS id, t.twu, unit, row_number() OVER (ORDER BY i.item) AS position
    FROM item_twu AS t
    JOIN {mining}.stored_items AS i ON i.item_id = t.item
    JOIN chosen USING (dataset_id)
    WHERE t.twu * unit >= min_utility
),
reorganized AS ({stages/reorganized})
