-- Each item's categories by name, broadest first. What a catalog lists wins over the commonest path of its lines.
WITH sold AS ({load/commonest}),
named AS (
    SELECT item_id, level, name, 0 AS choice
    FROM (FROM {mining}.stored_catalog WHERE {own} AND level > 0) AS listed
    JOIN (SELECT item_id, {key} AS item FROM {mining}.stored_items WHERE {own}) USING (item)
    UNION ALL
    SELECT item_id, generate_subscripts(path, 1), unnest(path), 1 FROM sold
)
SELECT item_id, level, arg_min(name, choice)
FROM named
WHERE name IS NOT NULL
GROUP BY item_id, level
ORDER BY level
