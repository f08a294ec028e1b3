-- Each transaction's size, and its band, which is known by its least size. Sizes 1 to 7 are a band each, and then
-- each doubling has four: a size keeps its first three binary digits.
SELECT group_id, tid, size, size >> dropped << dropped AS band
FROM (
    SELECT group_id, tid, count(*) AS size, greatest(length(bin(count(*))) - 3, 0) AS dropped
    FROM ({lines})
    GROUP BY group_id, tid
)
