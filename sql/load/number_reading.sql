-- A number with a decimal point, as plain digits. Thousands come in threes, or in twos as in India.
CASE
    WHEN regexp_full_match({number}, '-?(\d+\.?\d*|\.\d+)') THEN {number}
    WHEN regexp_full_match({number}, '-?[1-9]\d{0,2}((,\d{3})+|(,\d\d)+,\d{3}|( \d{3})+|(''\d{3})+)(\.\d*)?')
    THEN translate({number}, ', ''', '')
    WHEN regexp_full_match({number}, '-?(\d+\.?\d*|\.\d+)[eE][-+]?\d{1,3}')
    THEN TRY_CAST({number} AS DECIMAL(38, 18))::VARCHAR
END
