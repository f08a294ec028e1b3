-- What a basket could be offered, with the `combined` scores of its rules: their consequents, and enough best sellers
-- to leave `k` after those that it has and those that lose with it. Reads what `matched_rules` does, and
-- sellers(group_id, code, seller_rank).
SELECT basket, code, coalesce({combined}(score), 0) AS total
FROM (
    SELECT basket, code, score, false AS is_held FROM ({stages/matched_rules})
    UNION ALL
    SELECT basket, unnest(codes), NULL, true FROM {<inputs/baskets}
    UNION ALL
    SELECT basket, code, NULL, false
    FROM (
        SELECT basket, group_id, unnest(range(1, 1 + len(codes) + coalesce(losing, 0) + least({k}, most))) AS seller_rank
        FROM {<inputs/baskets}
        LEFT JOIN (
            SELECT basket, count(*) AS losing FROM ({stages/matched_rules}) WHERE score < 0 GROUP BY basket
        ) USING (basket)
        CROSS JOIN (SELECT max(seller_rank) AS most FROM {<inputs/sellers})
    )
    JOIN {<inputs/sellers} USING (group_id, seller_rank)
)
GROUP BY basket, code
HAVING NOT bool_or(is_held)
