-- What some texts look like, to tell in which order they are meant. Reads texts(text).
SELECT
    CASE
        WHEN regexp_full_match(text, '\d+') THEN 'digits'
        {dates}
        WHEN regexp_full_match(trim(regexp_replace(text, {currency}, '')), '[-+−(]? ?[.,]?\d[\d.,''\p{Zs}]*([eE][-+]\d+)?[-%)]?')
        THEN 'number'
        ELSE 'word'
    END AS kind,
    count(*),
    min(text),
    min(length(text)),
    max(length(text))
FROM ({texts})
WHERE text IS NOT NULL
GROUP BY kind
ORDER BY kind
