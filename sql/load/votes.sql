-- In how many transactions each item's lines give each `value`: a label, or a path of categories.
WITH own AS NOT MATERIALIZED (FROM {mining}.stored_descriptions WHERE {own}),
unusual AS (SELECT item_id, count(DISTINCT tid) AS others FROM own WHERE tid IS NOT NULL GROUP BY item_id),
supports AS (
    SELECT item_id, count(*) - any_value(others) AS usual
    FROM {mining}.stored_lines
    JOIN unusual USING (item_id)
    WHERE {own}
    GROUP BY item_id
)
SELECT item_id, value, sum(votes) AS votes
FROM (
    SELECT item_id, {value} AS value, count(DISTINCT tid) AS votes FROM own WHERE tid IS NOT NULL GROUP BY ALL
    UNION ALL
    SELECT item_id, {value}, coalesce(usual, 1) FROM own LEFT JOIN supports USING (item_id) WHERE tid IS NULL
)
WHERE value IS NOT NULL AND votes > 0
GROUP BY ALL
