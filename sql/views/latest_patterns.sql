-- The patterns of each dataset's newest succeeded run. Only succeeded runs have groups.
CREATE VIEW {mining}.latest_patterns AS
SELECT *
FROM query($${stages/measured_patterns}$$)
WHERE run_id IN (SELECT max(run_id) FROM stored_run_groups GROUP BY dataset)
