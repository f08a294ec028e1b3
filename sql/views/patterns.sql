-- The patterns of every succeeded run.
CREATE VIEW {mining}.patterns AS
{stages/measured_patterns}
