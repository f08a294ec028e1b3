-- The patterns of each dataset's newest succeeded run, leaving aside runs of rules.
CREATE VIEW {mining}.latest_patterns AS
SELECT *
FROM query($${stages/measured_patterns}$$)
WHERE run_id IN (SELECT max(run_id) FROM runs WHERE status = 'succeeded' AND mode <> 'rules' GROUP BY dataset)
