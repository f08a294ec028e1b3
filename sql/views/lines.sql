-- The order lines, after repeated lines were merged.
CREATE VIEW {mining}.lines AS
SELECT
    dataset, transaction, item, label, amount::DECIMAL(31, 0) * unit AS utility, group_values::JSON AS group_values,
    time, customer, coalesce(is_listed, false) AS is_return
FROM stored_lines
JOIN stored_datasets USING (dataset_id)
JOIN stored_items USING (dataset_id, item_id)
JOIN stored_transactions USING (dataset_id, tid)
JOIN stored_groups USING (dataset_id, group_id)
LEFT JOIN (SELECT *, true AS is_listed FROM stored_returns) USING (dataset_id, item_id, tid)
