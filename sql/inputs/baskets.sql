-- The one basket of a macro's argument. An id wins over a label, and a label means every item that has it.
SELECT 0 AS basket, any_value(group_id) AS group_id, coalesce(list(DISTINCT code) FILTER (is_held), []) AS codes
FROM (
    SELECT group_id, code, rank() OVER (PARTITION BY name ORDER BY item <> name) = 1 AND name IS NOT NULL AS is_held
    FROM ({inputs/sellers})
    LEFT JOIN (SELECT trim(unnest(basket_items::VARCHAR[])) AS name) ON name IN (item, label)
    WHERE name IS NOT NULL OR seller_rank = 1
)
