-- The names that an SPMF file gives in lines of the form `@ITEM=id=name`.
SELECT trim(named.id) AS item, arg_min(nullif(trim(named.name), ''), line) AS label
FROM (
    SELECT line, regexp_extract(text, '^\s*@ITEM\s*=([^=]+)=(.*)', ['id', 'name']) AS named
    FROM {text_lines}
    WHERE contains(text, '@ITEM')
)
GROUP BY ALL
