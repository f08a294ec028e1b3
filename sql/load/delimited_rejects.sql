-- The bytes of each row that DuckDB rejected. It lists a row once for each fault, with the line ends before it.
SELECT DISTINCT
    line_byte_position::BIGINT - 1 + strlen(regexp_extract(csv_line, '^[\r\n]*')) AS start,
    line_byte_position::BIGINT - 1 + strlen(csv_line) AS stop
FROM {rejects}
ORDER BY start
