-- Each item with its rank among its group's best sellers. One that earns nothing, or loses, has none.
-- Its name tells it from others with the same label.
SELECT
    group_id,
    code,
    item_id,
    item,
    label,
    CASE WHEN count(label) OVER (PARTITION BY group_id, label) > 1 THEN format('{} ({})', label, item)
        ELSE coalesce(label, item) END AS name,
    support,
    code <= {frequent} AS is_frequent,
    CASE WHEN amount > 0 THEN row_number() OVER (PARTITION BY group_id ORDER BY amount DESC, support DESC, item) END
        AS seller_rank
FROM {items}
