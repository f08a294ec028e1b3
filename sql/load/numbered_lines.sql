-- The staged lines by number. An item may still have several in one transaction.
SELECT item_id, tid, amount::BIGINT * {factor} AS amount
FROM {staged} AS line
JOIN {items} AS i ON i.spelling = line.item
JOIN {transactions} AS t ON t.spelling = line.transaction
WHERE {wanted}
