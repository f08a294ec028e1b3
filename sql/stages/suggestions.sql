-- The `k` items to suggest to each basket: those whose rules there score most together, and then best sellers.
-- Reads what `matched_rules` does, and sellers(group_id, code, seller_rank). `combined` joins an item's scores.
SELECT
    basket,
    row_number() OVER (PARTITION BY basket ORDER BY score DESC NULLS LAST, seller_rank NULLS LAST, code) AS rank,
    code,
    score,
    seller_rank
FROM (
    SELECT basket, code, CASE WHEN {combined}(score) > 0 THEN {combined}(score) END AS score
    FROM (
        SELECT basket, code, score FROM ({stages/matched_rules})
        UNION ALL
        SELECT basket, code, NULL
        FROM (SELECT basket, group_id, unnest(range(1, 1 + len(codes) + {k})) AS seller_rank FROM {<inputs/baskets})
        JOIN {<inputs/sellers} USING (group_id, seller_rank)
    )
    GROUP BY basket, code
)
ANTI JOIN (SELECT basket, unnest(codes) AS code FROM {<inputs/baskets}) USING (basket, code)
JOIN {<inputs/sellers} USING (code)
WHERE score IS NOT NULL OR seller_rank IS NOT NULL
QUALIFY rank <= {k}
