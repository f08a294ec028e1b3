-- How each stored transaction that is to be replaced or removed compares with what the batch has of it.
-- `given` has those lines: `tid`, `time`, `item_id`, `amount`, `is_return` and `is_negative`. A dropped one has no amount.
WITH given AS ({given}),
sales AS (
    SELECT tid, item_id, amount * {base_factor} AS amount
    FROM {mining}.stored_lines
    ANTI JOIN {mining}.stored_returns USING (dataset_id, item_id, tid)
    WHERE dataset_id = $base AND tid IN (SELECT tid FROM given)
),
compared AS (
    SELECT
        tid,
        min(time) AS starts,
        count(given.amount) = 0 AS is_dropped,
        bool_and(is_negative AND coalesce(sales.amount >= 0, false)) FILTER (is_negative IS NOT NULL) AS only_takes_back,
        bool_and(is_return) AS only_returns,
        bool_or(is_return) AS has_return,
        bool_and(coalesce(given.amount = sales.amount, false)) FILTER (is_negative IS NOT NULL) AS is_subset,
        bool_or(is_negative IS NULL) AS lacks_items,
        bool_or(is_negative IS NULL OR given.amount <> sales.amount) AS lacks_lines
    FROM given
    FULL JOIN sales USING (tid, item_id)
    GROUP BY tid
)
SELECT compared.*, transaction, time
FROM compared
JOIN {mining}.stored_transactions USING (tid)
WHERE dataset_id = $base
