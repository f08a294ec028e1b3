-- Each spelling of an item in the staged lines, with the id it stands for and that id's number.
-- Ids that the dataset `base` already has keep their numbers, and their way to write an accent.
WITH spellings AS (
    SELECT item AS spelling, nfc_normalize(item::VARCHAR) AS id, sum(uses) AS uses FROM {uses} GROUP BY item
),
known AS (SELECT item, item_id FROM {mining}.stored_items WHERE dataset_id = $base),
decomposed AS (
    SELECT nfc_normalize(item) AS id, min(item) AS item FROM known WHERE item <> nfc_normalize(item) GROUP BY id
),
merged AS (
    SELECT
        spelling,
        CASE WHEN NOT $merge_case THEN coalesce(decomposed.item, id) ELSE coalesce(
            (SELECT min(item) FROM known WHERE lower(item) = lower(id)),
            first(id) OVER (PARTITION BY lower(id) ORDER BY uses DESC, id)
        ) END AS item
    FROM spellings
    LEFT JOIN decomposed USING (id)
)
SELECT
    spelling,
    item,
    item_id IS NULL AS new,
    coalesce(
        item_id,
        (SELECT coalesce(max(item_id), -1) FROM known) + dense_rank() OVER (PARTITION BY item_id IS NULL ORDER BY item)
    )::INTEGER AS item_id
FROM merged
LEFT JOIN known USING (item)
