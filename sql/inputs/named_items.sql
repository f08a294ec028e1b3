-- Each name that a macro is `given`, with the items of the dataset `d` that it stands for.
SELECT given, item_id
FROM (SELECT unnest(asked.items) AS given)
JOIN (
    SELECT dataset_id, item_id, item AS name, 1 AS choice FROM {mining}.stored_items
    UNION ALL
    SELECT member.dataset_id, member.item_id, category.item, 1
    FROM (SELECT dataset_id, item_id, unnest(categories) AS category_id FROM {mining}.stored_items) AS member
    JOIN {mining}.stored_categories AS category
        ON category.dataset_id = member.dataset_id AND category.item_id = member.category_id
    UNION ALL
    SELECT dataset_id, item_id, label, 2 FROM {mining}.stored_items
) AS known ON known.name = given
WHERE known.dataset_id = d.dataset_id
QUALIFY choice = min(choice) OVER (PARTITION BY given)
