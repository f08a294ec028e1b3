-- The rows that a sync reads. `timed` has each row's `transaction`, `sold_at` and `has_changed`.
-- A transaction is taken whole if it has a line from that day on or one that has changed, if the dataset has it on one of
-- those days, if the last sync missed it, or if it has no time, since no other sync would ever find it.
-- A bad row without an id is judged by itself.
WITH wanted AS (
    SELECT transaction
    FROM {timed}
    GROUP BY transaction
    HAVING coalesce(max(sold_at) >= DATE '{since}', true) OR bool_or(has_changed) OR transaction::VARCHAR IN ({stored})
        OR {was_missed}
)
FROM {rows}
SEMI JOIN (
    FROM {timed} SEMI JOIN wanted USING (transaction)
    UNION ALL
    FROM {timed} WHERE transaction IS NULL AND (coalesce(sold_at >= DATE '{since}', true) OR has_changed)
) USING (source, line)
ORDER BY source, line
