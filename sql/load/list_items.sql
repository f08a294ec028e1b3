-- The items in a text. A list as Python, JSON or PostgreSQL writes one loses its brackets and quotes.
-- In any other, a mark within brackets is part of a name, as in `Pie (ham, egg)`.
coalesce(
    CASE WHEN regexp_full_match({text}, '(?s)\[.*\]|\{.*\}') THEN
        CASE
            WHEN {mark} <> ',' THEN string_split(({text})[2:-2], {mark})
            WHEN json_valid({text}) THEN TRY(from_json({text}, '["VARCHAR"]'))
            ELSE TRY_CAST('[' || ({text})[2:-2] || ']' AS VARCHAR[])
        END
    END,
    CASE WHEN regexp_matches({text}, '^\d+× ') THEN regexp_split_to_array({text}, '(^|, )\d+× ') END,  -- WooCommerce's.
    CASE WHEN regexp_matches({text}, '[(\[]') THEN [
        replace(name, chr(31), {mark})
        FOR name IN regexp_extract_all(replace({text}, {mark}, chr(31)), '(?:\([^()]*\)|\[[^\[\]]*\]|[^\x1f])+')
    ] END,
    string_split({text}, {mark})
)
