-- What each staged item's lines usually say of it: what the dataset `base` has, or for a `new` one the commonest here.
-- `label` and `path` are SQL for what a line says. An item `varies` if any of them says something else.
WITH stored AS (
    SELECT item_id, label AS usual_label, path AS usual_path, false AS new
    FROM {mining}.stored_descriptions
    WHERE dataset_id = $base AND tid IS NULL
),
said AS (
    SELECT item_id, {label} AS its_label, {path} AS its_path, usual_label, usual_path, stored.new, sum(uses) AS uses
    FROM {uses} AS line
    JOIN {items} AS i ON i.spelling = line.item
    LEFT JOIN stored USING (item_id)
    GROUP BY ALL
)
SELECT
    item_id,
    new IS NULL AS new,
    if(new IS NULL, its_label, usual_label) AS usual_label,
    if(new IS NULL, its_path, usual_path) AS usual_path,
    count(*) OVER (PARTITION BY item_id) > 1
        OR (new IS NOT NULL AND (its_label, its_path) IS DISTINCT FROM (usual_label, usual_path)) AS varies
FROM said
QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY uses DESC, its_label, its_path) = 1
