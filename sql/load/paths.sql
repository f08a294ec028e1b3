-- How often each item has each path of categories in the wanted transactions.
SELECT item_id, path, count(*) AS uses
FROM (SELECT item, transaction, {path} AS path FROM {staged}) AS line
JOIN {items} AS i ON i.spelling = line.item
WHERE list_count(path) > 0 AND {wanted}
GROUP BY ALL
