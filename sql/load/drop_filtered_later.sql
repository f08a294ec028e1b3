-- In an upsert of several files, a transaction goes if a later file has its items too, and --where keeps none of them.
DELETE FROM {staged}
WHERE (source, transaction) IN (
    SELECT (own.source, own.transaction)
    FROM {staged} AS own
    LEFT JOIN (
        SELECT transaction, item, max(source) AS source
        FROM ({rows})
        ANTI JOIN {staged} USING (source, transaction)
        WHERE problem IS NULL AND coalesce(sold, amount, 0) >= 0
        GROUP BY transaction, item
    ) AS later ON later.transaction = own.transaction AND later.item = own.item AND later.source > own.source
    GROUP BY own.source, own.transaction
    HAVING count(later.source) = count(*)
)
