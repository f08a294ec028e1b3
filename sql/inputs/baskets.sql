-- The one basket of a macro's argument. An id wins over a label, and a label means every item that has it.
SELECT 0 AS basket, any_value(group_id) AS group_id, coalesce(list(DISTINCT code) FILTER (is_held), []) AS codes
FROM (
    SELECT group_id, code, rank() OVER (PARTITION BY given ORDER BY item <> given) = 1 AS is_held
    FROM (SELECT trim(unnest(asked.items)) AS given)
    JOIN ({inputs/sellers}) ON given IN (item, label, name)
    UNION ALL
    SELECT group_id, NULL, false FROM ({inputs/rule_run})
)
