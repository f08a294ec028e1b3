-- The items that make nearly all of what a bundle earns, each with the best such bundle. Beside a loss leader, that is
-- what the other item is there for.
WITH parts AS (
    SELECT
        run_id,
        group_id,
        rank,
        excess_amount,
        codes[list_position(amounts, list_max(amounts))] AS code,
        list_max(amounts) / amount AS share
    FROM {mining}.stored_bundles
    JOIN (SELECT run_id, pattern_id, group_id, codes, amount FROM {mining}.stored_patterns) USING (run_id, pattern_id)
    WHERE run_id = {run_id} AND list_min(amounts) >= 0
)
SELECT item, coalesce(label, item), share, rank, group_key
FROM parts
JOIN {mining}.stored_run_items USING (run_id, code)
JOIN {mining}.stored_run_groups USING (run_id, group_id)
WHERE share >= $least
QUALIFY row_number() OVER (PARTITION BY item ORDER BY excess_amount DESC, group_id, rank) = 1
ORDER BY excess_amount DESC, item
