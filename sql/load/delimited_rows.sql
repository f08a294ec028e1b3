-- The rows of delimited text. DuckDB puts those that do not fit in the table `rejects`.
-- Nothing is sniffed, and only a missing cell is NULL: otherwise an empty cell too many would be dropped in silence.
-- Only if all quotes are `paired` within their lines can threads start anywhere, and short rows be padded, which spares
-- a reject for each missing cell.
SELECT
    {wanted},
    CASE
        WHEN ascii(field_0) BETWEEN 33 AND 126 THEN false
        ELSE regexp_full_match(concat({fields}), '[\s\p{Z}\x0b\x1a\x1c-\x1f\x85]*')
    END AS is_blank,
    CASE
        WHEN {has_breaks} THEN len(regexp_split_to_array(concat_ws('.', '', {fields}, ''), '\r\n|\r|\n'))
        ELSE 1
    END AS lines,
    CASE WHEN lines > 1 OR {is_odd} THEN true ELSE false END AS is_odd  -- Unlike OR alone, CASE stops early.
FROM read_csv(
    {path}, columns = {columns}, delim = {delimiter}, new_line = {line_end}, quote = '"', escape = '"',
    skip = {skip}, parallel = {paired}, header = false, auto_detect = false, hive_partitioning = false, compression = 'none',
    nullstr = chr(10), allow_quoted_nulls = false, null_padding = {paired},
    max_line_size = {longest}, buffer_size = {buffer},
    rejects_table = {rejects}, rejects_scan = {scans}, rejects_line_size_limit = {buffer}
)
