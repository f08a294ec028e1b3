-- Each item's best rows, taken in turns: first those in most transactions, then those that rank highest.
WITH by_item AS (
    SELECT max_by(key, (support, key), 2) || max_by(key, (lead, key), {turns}) AS keys
    FROM (
        SELECT {key} AS key, {lead} AS lead, support, unnest({subjects}) AS item
        FROM {mining}.{view}
        WHERE run_id = {run_id} AND {in_groups}
    )
    GROUP BY item
)
SELECT key
FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS turn FROM by_item)
GROUP BY key
ORDER BY min(turn), key
LIMIT {most}
