-- What to add to a basket of ids or labels, by the dataset's newest rules: the same as `skybasket recommend` gives.
CREATE MACRO {mining}.recommend(dataset_name, basket_items, k, group_name := NULL) AS TABLE
SELECT * EXCLUDE (basket)
FROM ({stages/named_suggestions})
ORDER BY rank
