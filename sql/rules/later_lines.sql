-- The lines of each later transaction with more items than are shown, and which those are. They are picked by a digest of
-- the seed and the ids, so that the order of the rows does not matter.
SELECT
    tid AS basket,
    l.group_id,
    item_id,
    amount,
    row_number() OVER (PARTITION BY tid ORDER BY md5(concat_ws(' ', {seed}, transaction, item)), item) <= {shown}
        AS is_shown
FROM ({lines}) AS l
JOIN {items} USING (item_id)
JOIN (SELECT tid, transaction FROM {mining}.stored_transactions WHERE dataset_id = {dataset_id}) USING (tid)
QUALIFY count(*) OVER (PARTITION BY tid) > {shown}
