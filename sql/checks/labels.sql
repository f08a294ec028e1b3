-- Of the items with a label and several lines: their lines, and those that speak against the label being a name.
-- If most of an item's lines agree, only the other labels do. If not, all its lines do.
-- Labels that differ only in their spaces, their case or how an accent is written are one.
WITH uses AS (
    SELECT item, lower(nfc_normalize(regexp_replace(label, '[\s\p{Z}\p{Cf}]+', '', 'g'))) AS label, sum(lines) AS uses
    FROM (SELECT item, label, count(*) AS lines FROM ({lines}) GROUP BY ALL)
    GROUP BY 1, 2
),
items AS (
    SELECT sum(uses) AS lines, sum(uses) FILTER (label IS NOT NULL) AS labelled, max(uses) FILTER (label IS NOT NULL) AS top
    FROM uses
    GROUP BY item
    HAVING lines > 1 AND labelled > 0
)
SELECT
    coalesce(sum(lines), 0) AS lines,
    coalesce(sum(CASE WHEN 2 * top > labelled AND 2 * top >= lines THEN labelled - top ELSE lines END), 0) AS odd
FROM items
