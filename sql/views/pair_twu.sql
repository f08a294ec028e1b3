-- The pair co-existence map, over transactions without the items whose TWU is below the minimum.
CREATE MACRO {mining}.pair_twu(dataset_name, min_utility) AS TABLE
WITH {stages/promising_lines},
pairs AS ({stages/pair_twu})
SELECT
    a.id AS item_a,
    b.id AS item_b,
    pairs.support,
    pairs.amount::DECIMAL(31, 0) * a.unit AS utility,
    pairs.twu::DECIMAL(31, 0) * a.unit AS twu
FROM pairs
JOIN promising AS a ON a.position = position_a
JOIN promising AS b ON b.position = position_b
