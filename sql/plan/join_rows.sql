-- How many rows the self-join behind the pair TWUs has.
SELECT coalesce(sum(size * (size - 1) // 2), 0)::BIGINT
FROM (SELECT count(*) AS size FROM reorganized GROUP BY tid)
