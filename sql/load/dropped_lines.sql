-- The rows of the stored transactions that a batch has dropped whole, by number.
SELECT
    tid, min(d.time) AS time, item_id, NULL::BIGINT AS amount,
    bool_and(coalesce(d.is_negative, false)) AS is_return, is_return AS is_negative
FROM {dropped} AS d
JOIN {gone} AS gone ON gone.transaction = d.transaction::VARCHAR
LEFT JOIN (FROM {mining}.stored_items WHERE dataset_id = $base) AS i ON i.item = nfc_normalize(d.item::VARCHAR)
GROUP BY tid, item_id
