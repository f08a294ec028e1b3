-- The measures of one itemset that need not be a stored pattern.
SELECT {stages/measures}
FROM (
    SELECT
        $amount AS amount,
        $unit::DECIMAL(7, 6) AS unit,
        $support AS support,
        len($supports) AS length,
        $supports AS item_supports,
        [ln(own) FOR own IN $supports] AS item_logs,
        $transactions AS transactions,
        $positive_amount AS positive_amount
)
