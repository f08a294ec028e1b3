-- A row for each transaction. Its time is that of a clock on the wall, in no zone.
CREATE VIEW {mining}.transactions AS
SELECT dataset, transaction, time, customer, group_values::JSON AS group_values
FROM stored_transactions
JOIN stored_datasets USING (dataset_id)
JOIN stored_groups USING (dataset_id, group_id)
