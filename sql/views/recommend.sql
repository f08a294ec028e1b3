-- What to add to a basket of ids or labels, by the dataset's live or newest rules: the same as `skybasket recommend` gives.
-- The arguments are read first and by themselves. Further in, a caller's column `item` would be taken for the macro's own.
CREATE MACRO {mining}.recommend(dataset_name, basket_items, k, group_name := NULL) AS TABLE
SELECT suggested.* EXCLUDE (basket)
FROM (
    SELECT * FROM (SELECT dataset_name::VARCHAR, basket_items::VARCHAR[], k::BIGINT, group_name::VARCHAR)
) AS asked(dataset, items, wanted, group_key),
    ({stages/named_suggestions}) AS suggested
ORDER BY suggested.rank
