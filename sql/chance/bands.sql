-- The bands of each group. `room` is the sum of c(n - c) over all items, each in c of the band's n transactions.
-- It is 0 only if they all have the same items. Then any other value gives Hajek's factor 1, as it should be.
WITH bands AS (SELECT group_id, band, count(*) AS transactions, max(size) AS longest FROM {sizes} GROUP BY ALL),
counts AS (
    SELECT s.group_id, band, count(*) AS count
    FROM ({lines})
    JOIN {sizes} AS s USING (tid)
    GROUP BY s.group_id, band, item_id
)
SELECT group_id, transactions, longest, greatest(sum(count * (transactions - count)), 1)::DOUBLE AS room
FROM bands
JOIN counts USING (group_id, band)
GROUP BY group_id, band, transactions, longest
ORDER BY group_id, band
