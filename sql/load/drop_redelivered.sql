-- Appended files may overlap. A transaction with the same lines in several of them is kept in the first.
DELETE FROM {staged}
WHERE (source, transaction) IN (
    SELECT (source, transaction)
    FROM (
        SELECT source, transaction, list_sort(list(row({line}))) AS lines
        FROM {staged}
        WHERE transaction IN (SELECT transaction FROM {staged} GROUP BY transaction HAVING min(source) < max(source))
        GROUP BY source, transaction
    )
    QUALIFY source > min(source) OVER (PARTITION BY transaction, lines)
)
