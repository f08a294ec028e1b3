-- The returns among the staged lines, by number: the items of which a transaction sold too little.
WITH suspects AS (SELECT DISTINCT transaction FROM {staged} WHERE sold <= 0)
SELECT item_id, tid, sum(amount) AS amount
FROM {staged} AS line
SEMI JOIN suspects USING (transaction)
JOIN {items} AS i ON i.spelling = line.item
JOIN {transactions} AS t ON t.spelling = line.transaction
GROUP BY item_id, tid
HAVING round(sum(sold), 6) {too_little}
