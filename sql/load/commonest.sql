-- Each item's value with the most votes; of equally common ones, the first.
SELECT item_id, first(value ORDER BY votes DESC, value) AS {value}
FROM ({load/votes})
GROUP BY item_id
