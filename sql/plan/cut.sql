-- The tid lists of a range of ranks, within the transactions that have enough of the chosen items.
SELECT position, tid, amount
FROM snapshot
WHERE rank >= {first} AND rank < {stop}
    AND tid IN (SELECT tid FROM snapshot WHERE {chosen} GROUP BY tid HAVING count(*) >= {enough})
ORDER BY rank
