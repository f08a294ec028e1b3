-- The items in a text. A list as Python, JSON or PostgreSQL writes one loses its brackets and quotes.
coalesce(
    CASE WHEN regexp_full_match({text}, '(?s)\[.*\]|\{.*\}') THEN
        CASE
            WHEN {mark} <> ',' THEN string_split(({text})[2:-2], {mark})
            WHEN json_valid({text}) THEN TRY(from_json({text}, '["VARCHAR"]'))
            ELSE TRY_CAST('[' || ({text})[2:-2] || ']' AS VARCHAR[])
        END
    END,
    string_split({text}, {mark})
)
