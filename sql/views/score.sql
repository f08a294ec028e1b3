-- What some items earn in the transactions that have them all. A name is an item's or a category's id or, failing that,
-- a label, which means every item that has it. The arguments are read first and by themselves, as in `recommend`.
CREATE MACRO {mining}.score(dataset_name, itemset) AS TABLE
SELECT
    support,
    amount::DECIMAL(31, 0) * d.unit AS utility,
    d.transactions,
    support::DOUBLE / nullif(d.transactions, 0) AS support_share,
    (amount::DECIMAL(31, 0) * d.unit)::DOUBLE / nullif(d.positive_utility::DOUBLE, 0) AS utility_share
FROM (
    SELECT name, list_distinct([trim(one) FOR one IN names])
    FROM (SELECT dataset_name::VARCHAR, itemset::VARCHAR[]) AS arguments(name, names)
) AS asked(dataset, items)
JOIN {mining}.stored_datasets AS d ON d.dataset = asked.dataset,
(
    SELECT count(*) AS support, coalesce(sum(amount), 0) AS amount
    FROM (
        SELECT sum(amount) AS amount
        FROM {mining}.stored_lines AS line
        JOIN (SELECT item_id, list(given) AS names FROM ({inputs/named_items}) GROUP BY item_id) USING (item_id)
        WHERE line.dataset_id = d.dataset_id
        GROUP BY tid
        HAVING list_unique(flatten(list(names))) = len(asked.items)
    )
)
