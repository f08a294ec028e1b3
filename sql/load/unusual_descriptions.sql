-- All that a transaction says of an item, if any of it is not what the item's lines usually say.
WITH said AS NOT MATERIALIZED (
    SELECT item_id, transaction AS spelling, {label} AS its_label, {path} AS its_path, usual_label, usual_path
    FROM {staged} AS line
    JOIN (SELECT spelling, usual.* FROM {items} JOIN {usual} AS usual USING (item_id) WHERE varies) AS i
        ON i.spelling = line.item
),
unusual AS (
    SELECT item_id, spelling
    FROM said
    WHERE its_label IS DISTINCT FROM usual_label OR its_path IS DISTINCT FROM usual_path
)
SELECT DISTINCT item_id, tid, its_label AS label, its_path AS path
FROM said
SEMI JOIN unusual USING (item_id, spelling)
JOIN {transactions} USING (spelling)
