-- A row for each category that has an item.
CREATE VIEW {mining}.categories AS
SELECT d.dataset, c.item AS category, c.name, d.levels[c.level] AS level, c.level AS depth, parent.item AS parent
FROM stored_categories AS c
JOIN stored_datasets AS d ON d.dataset_id = c.dataset_id
LEFT JOIN stored_categories AS parent ON parent.dataset_id = c.dataset_id AND parent.item_id = c.parent_id
