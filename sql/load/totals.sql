-- The figures of a dataset's row.
FROM (
    SELECT
        count(*) AS lines,
        coalesce(sum(amount), 0)::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS total_utility,
        coalesce(sum(greatest(amount, 0)), 0)::DECIMAL(31, 0) * $unit::DECIMAL(7, 6) AS positive_utility
    FROM {mining}.stored_lines
    WHERE {own}
), (
    SELECT count(*) AS items FROM {mining}.stored_items WHERE {own}
), (
    SELECT
        count(*) AS transactions,
        min(time) AS first_time,
        max(time) AS last_time,
        count(*) - count(time) AS untimed,
        count(DISTINCT customer) AS customers
    FROM {mining}.stored_transactions
    WHERE {own}
)
