-- An itemset's measures, as part of a select list. Reads its amount, unit, support and length, its items' supports
-- and their logarithms, and its group's transactions and positive_amount.
amount::DOUBLE / nullif(positive_amount, 0) AS utility_share,
(amount::DECIMAL(31, 0) * unit)::DOUBLE / support AS utility_per_transaction,
-- In logarithms, since the product of 80 small shares underflows.
exp(ln(support) + (length - 1) * ln(transactions) - list_sum(item_logs)) AS lift,
support::DOUBLE / list_max(item_supports) AS all_confidence
