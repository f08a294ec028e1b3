-- For each item by rank, the cells that its subtree starts from: its own and the later ones in its transactions.
SELECT sum(cells)::BIGINT AS cost
FROM (SELECT rank, row_number() OVER (PARTITION BY tid ORDER BY rank DESC) AS cells FROM snapshot)
GROUP BY rank
ORDER BY rank
