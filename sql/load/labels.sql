-- How often each item has each label in the wanted transactions.
SELECT item_id, {label} AS label, sum(uses)::BIGINT AS uses
FROM {uses} AS line
JOIN {items} AS i ON i.spelling = line.item
WHERE {label} IS NOT NULL AND {wanted}
GROUP BY ALL
