-- The stored transactions that a batch has dropped whole, and those of a sync's days that it did not find at all.
SELECT tid, transaction, time, coalesce({is_in_window}, false) AS is_in_window, transaction IN ({dropped}) AS is_dropped
FROM {mining}.stored_transactions
WHERE dataset_id = $base AND (is_in_window OR is_dropped) AND tid NOT IN ({found}) AND transaction NOT IN ({spoiled})
