-- For each basket: how many of its suggestions were really in it, what those earned there, and whether a rule gave any.
WITH baskets AS (
    SELECT basket, group_id, coalesce(list(code) FILTER (is_shown AND code IS NOT NULL), []) AS codes
    FROM {later}
    GROUP BY basket, group_id
),
rules AS ({rules}),
sellers AS ({sellers})
SELECT
    group_id,
    count(amount) AS hits,
    coalesce(sum(amount), 0)::BIGINT AS amount,
    (count(score) > 0)::INTEGER AS has_rule
FROM baskets
LEFT JOIN ({stages/suggestions}) USING (basket)
LEFT JOIN (SELECT basket, code, amount FROM {later}) USING (basket, code)
GROUP BY group_id, basket
ORDER BY group_id, basket
