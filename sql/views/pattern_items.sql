-- A row for each pattern and item, for joins.
CREATE VIEW {mining}.pattern_items AS
SELECT run_id, pattern_id, item, coalesce(label, item) AS label
FROM (SELECT run_id, pattern_id, unnest(codes) AS code FROM stored_patterns)
JOIN stored_run_items USING (run_id, code)
