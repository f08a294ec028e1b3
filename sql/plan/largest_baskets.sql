-- The utilities in each of the few transactions with the largest TUs, among those with enough items.
WITH lines AS NOT MATERIALIZED ({lines})
SELECT list(amount ORDER BY amount)
FROM lines
WHERE tid IN (SELECT tid FROM lines GROUP BY tid HAVING count(*) >= {enough} ORDER BY sum(amount) DESC LIMIT 4)
GROUP BY tid
