-- The transactions that are in several files, and were not just cut in two.
SELECT count(*) AS shared
FROM (SELECT transaction FROM {staged} GROUP BY transaction HAVING min(source) < max(source))
WHERE transaction NOT IN ({load/cut_transactions})
