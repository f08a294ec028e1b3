-- An export that was cut into parts may continue a file's last transaction at the top of the next, with other items.
WITH ends AS (
    SELECT source, arg_min(transaction, line) AS top, arg_max(transaction, line) AS bottom FROM {staged} GROUP BY source
),
continued AS (
    SELECT a.bottom AS transaction
    FROM ends AS a
    JOIN ends AS b ON b.source = a.source + 1 AND b.top = a.bottom AND a.top <> a.bottom
)
SELECT transaction
FROM {staged}
WHERE transaction IN (FROM continued)
GROUP BY transaction
HAVING count(DISTINCT source) = 2 AND count(DISTINCT item) = count(DISTINCT (source, item))
