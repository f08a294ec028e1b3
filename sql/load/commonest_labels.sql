-- Each item's commonest label; of equally common ones, the first.
SELECT item_id, first(label ORDER BY uses DESC, label) AS label
FROM (SELECT item_id, label, sum(uses) AS uses FROM ({labels}) GROUP BY item_id, label)
GROUP BY item_id
