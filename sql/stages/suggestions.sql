-- The `k` items to suggest to each basket: the candidates whose rules score most, and then the best sellers.
SELECT basket, rank, code, nullif(total, 0) AS score, seller_rank
FROM (
    SELECT *, row_number() OVER (PARTITION BY basket ORDER BY total DESC, seller_rank NULLS LAST, code) AS rank
    FROM ({stages/candidates})
    JOIN {<inputs/sellers} USING (code)
    WHERE total > 0 OR (total = 0 AND seller_rank IS NOT NULL)
)
WHERE rank <= {k}
