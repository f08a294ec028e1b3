-- The `k` items to suggest to each basket: those whose rules there score most together, and then best sellers.
-- Reads baskets(basket, group_id, codes), rules(antecedent, consequent, support, antecedent_support, score) and
-- sellers(group_id, code, seller_rank). `combined` is the aggregate of an item's scores.
SELECT
    basket,
    row_number() OVER (PARTITION BY basket ORDER BY score DESC NULLS LAST, seller_rank NULLS LAST, code) AS rank,
    code,
    score,
    seller_rank,
    rules,
    best
FROM (
    SELECT
        basket,
        code,
        CASE WHEN {combined}(rule.score) > 0 THEN {combined}(rule.score) END AS score,
        count(rule) AS rules,
        max(rule) AS best
    FROM (
        SELECT
            basket,
            consequent AS code,
            struct_pack(
                score := score::DOUBLE, support := support, antecedent := list_sort(antecedent, 'ASC'),
                confidence := support / antecedent_support
            ) AS rule
        FROM (SELECT basket, codes, unnest(codes) AS held FROM {<inputs/baskets})
        JOIN {<inputs/rules} ON antecedent[1] = held
        WHERE (len(antecedent) = 1 OR list_has_all(codes, antecedent)) AND NOT list_contains(codes, consequent)
        UNION ALL
        SELECT basket, code, NULL
        FROM (SELECT basket, group_id, codes, unnest(range(1, 1 + len(codes) + {k})) AS seller_rank FROM {<inputs/baskets})
        JOIN {<inputs/sellers} USING (group_id, seller_rank)
        WHERE NOT list_contains(codes, code)
    )
    GROUP BY basket, code
)
JOIN {<inputs/sellers} USING (code)
WHERE score IS NOT NULL OR seller_rank IS NOT NULL
QUALIFY rank <= {k}
