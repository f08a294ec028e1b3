-- In an upsert of several files, a transaction is kept in the last of those in which it is `alike`.
DELETE FROM {staged}
WHERE (source, transaction) IN (
    SELECT (source, transaction)
    FROM (
        SELECT source, transaction, {alike} AS mark
        FROM {staged}
        WHERE transaction NOT IN ({load/cut_transactions})
        GROUP BY source, transaction
    )
    QUALIFY source < max(source) OVER (PARTITION BY transaction, mark)
)
