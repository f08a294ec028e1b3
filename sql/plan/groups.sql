-- Each group's number of transactions, and the sum of their TUs.
SELECT group_id, count(DISTINCT tid), sum(greatest(amount, 0))::BIGINT
FROM ({lines})
GROUP BY group_id
ORDER BY group_id
