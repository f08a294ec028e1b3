-- The figures of a dataset's row.
FROM (
    SELECT
        count(*) AS lines,
        sum(amount)::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS total_utility,
        sum(greatest(amount, 0))::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS positive_utility
    FROM {mining}.stored_lines
    WHERE {own}
), (
    SELECT count(*) AS items FROM {mining}.stored_items WHERE {own}
), (
    SELECT
        min(time) AS first_time,
        max(time) AS last_time,
        count(*) - count(time) AS untimed,
        count(DISTINCT customer) AS customers
    FROM {mining}.stored_transactions
    WHERE {own}
)
