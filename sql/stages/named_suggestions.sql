-- Suggestions with their items' names and their reasons. An item's rule is the one that adds most to its score.
-- Reads what `candidates` does, and the sellers' names.
SELECT
    basket,
    rank::INTEGER AS rank,
    s.item,
    coalesce(s.label, s.item) AS label,
    CASE WHEN score IS NULL THEN 'best seller' ELSE 'rule' END AS source,
    score,
    list(a.item ORDER BY a.code) FILTER (a.code IS NOT NULL) AS antecedent,
    support_there AS support,
    support_there::DOUBLE / antecedent_support AS confidence,
    CASE
        WHEN score IS NULL THEN format('best seller no. {:,}', one.seller_rank)
        ELSE format('in {:,} of the {:,} orders with ', support_there, antecedent_support)
            || string_agg(a.name, ' + ' ORDER BY a.code)
            || CASE others WHEN 0 THEN '' WHEN 1 THEN ', and 1 more rule' ELSE format(', and {:,} more rules', others) END
    END AS reason
FROM (
    SELECT * EXCLUDE (antecedent), unnest(coalesce(antecedent, [0])) AS held
    FROM (
        SELECT
            chosen.*, antecedent, support AS support_there, antecedent_support,
            count(*) OVER (PARTITION BY chosen.basket, rank) - 1 AS others
        FROM ({stages/suggestions}) AS chosen
        LEFT JOIN ({stages/matched_rules}) AS m
            ON m.basket = chosen.basket AND m.code = CASE WHEN chosen.score IS NOT NULL THEN chosen.code END
        QUALIFY row_number() OVER (
            PARTITION BY chosen.basket, rank ORDER BY m.score DESC, support DESC, list_sort(antecedent, 'ASC')
        ) = 1
    )
) AS one
JOIN {<inputs/sellers} AS s ON s.code = one.code
LEFT JOIN {<inputs/sellers} AS a ON a.code = one.held
GROUP BY basket, rank, s.item, s.label, score, one.seller_rank, support_there, antecedent_support, others
