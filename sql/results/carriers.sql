-- The items that make nearly all of a bundle's gains, each with the best such bundle.
WITH parts AS (
    SELECT
        run_id,
        rank,
        excess_amount,
        codes[list_position(amounts, list_max(amounts))] AS code,
        list_max(amounts) / list_sum([amount FOR amount IN amounts IF amount > 0]) AS share
    FROM {mining}.stored_bundles
    JOIN (SELECT run_id, pattern_id, codes FROM {mining}.stored_patterns) USING (run_id, pattern_id)
    WHERE run_id = {run_id}
)
SELECT item, coalesce(label, item), share, rank
FROM parts
JOIN {mining}.stored_run_items USING (run_id, code)
WHERE share >= $least
QUALIFY row_number() OVER (PARTITION BY item ORDER BY excess_amount DESC, rank, share) = 1
ORDER BY excess_amount DESC, item
