-- The returns among some staged lines, by number: the items of which a transaction sold too little.
SELECT item_id, tid, amount
FROM (
    SELECT item_id, transaction AS spelling, sum(amount) AS amount
    FROM {lines} AS line
    JOIN {items} AS i ON i.spelling = line.item
    GROUP BY item_id, transaction
    HAVING round(sum(sold), 6) {too_little}
)
JOIN {transactions} USING (spelling)
