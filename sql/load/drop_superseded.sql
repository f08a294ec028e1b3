-- In an upsert of several files, a transaction is kept in the last of those in which it is `alike`.
-- A file that has only its returns does not stand in for one with its sales.
DELETE FROM {staged}
WHERE (source, transaction) IN (
    SELECT (source, transaction)
    FROM (
        SELECT source, transaction, ({alike}, bool_and(coalesce(sold, amount) < 0)) AS mark
        FROM {staged}
        WHERE transaction NOT IN ({load/cut_transactions})
        GROUP BY source, transaction
    )
    QUALIFY source < max(source) OVER (PARTITION BY transaction, mark)
)
