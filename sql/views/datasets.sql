-- A row for each dataset. Views name tables without their schema, so they work whatever the file is called.
CREATE VIEW {mining}.datasets AS
SELECT
    dataset, version, transactions, items, lines, total_utility, positive_utility, group_columns,
    CASE WHEN (provenance ->> 'has_batches') = 'true' THEN source || ' and appends' ELSE source END AS source,
    loaded_at, utility_meaning, first_time, last_time, customers, levels
FROM stored_datasets
