-- The patterns of every succeeded run. The query is stored as text: the file format of DuckDB 1.0 would keep
-- its list comprehension as an arrow lambda, which IMPORT DATABASE refuses.
CREATE VIEW {mining}.patterns AS
FROM query($${stages/measured_patterns}$$)
