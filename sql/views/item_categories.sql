-- A row for each item and category that it is in, for joins.
CREATE VIEW {mining}.item_categories AS
SELECT d.dataset, i.item, i.label, c.item AS category, c.name, d.levels[c.level] AS level, c.level AS depth
FROM (SELECT dataset_id, item, label, unnest(categories) AS category_id FROM stored_items) AS i
JOIN stored_categories AS c ON c.dataset_id = i.dataset_id AND c.item_id = i.category_id
JOIN stored_datasets AS d ON d.dataset_id = i.dataset_id
