-- Suggestions with their items' names, and the reason for each. Reads what `suggestions` does, and the sellers' names.
SELECT
    basket,
    rank::INTEGER AS rank,
    item,
    label,
    CASE WHEN score IS NULL THEN 'best seller' ELSE 'rule' END AS source,
    score,
    antecedent,
    support,
    confidence,
    CASE
        WHEN score IS NULL THEN format('best seller no. {:,}', seller_rank)
        ELSE format('in {:.0f}% of the {:,} orders with {}', 100 * confidence, round(support / confidence)::BIGINT, names)
            || CASE rules WHEN 1 THEN '' WHEN 2 THEN ', and 1 more rule' ELSE format(', and {:,} more rules', rules - 1) END
    END AS reason
FROM (
    SELECT
        basket, rank, s.item, coalesce(s.label, s.item) AS label, score, one.seller_rank, rules,
        CASE WHEN score IS NOT NULL THEN best.support END AS support,
        CASE WHEN score IS NOT NULL THEN best.confidence END AS confidence,
        list(a.item ORDER BY a.code) FILTER (a.code IS NOT NULL) AS antecedent,
        string_agg(coalesce(a.label, a.item), ' + ' ORDER BY a.code) AS names
    FROM (
        SELECT *, unnest(CASE WHEN score IS NULL THEN [0] ELSE best.antecedent END) AS held FROM ({stages/suggestions})
    ) AS one
    JOIN {<inputs/sellers} AS s ON s.code = one.code
    LEFT JOIN {<inputs/sellers} AS a ON a.code = one.held
    GROUP BY basket, rank, s.item, s.label, score, one.seller_rank, rules, best
)
