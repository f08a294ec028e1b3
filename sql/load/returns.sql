-- The returns among some staged lines, by number: the items of which a transaction sold too little.
SELECT item_id, tid, sum(amount) AS amount
FROM {lines} AS line
JOIN {items} AS i ON i.spelling = line.item
JOIN {transactions} AS t ON t.spelling = line.transaction
GROUP BY item_id, tid
HAVING round(sum(sold), 6) {too_little}
