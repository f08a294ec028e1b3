-- The rules whose antecedent a basket has.
-- Reads baskets(basket, group_id, codes) and rules(antecedent, consequent, support, antecedent_support, score).
SELECT basket, consequent AS code, score::DOUBLE AS score, antecedent, support, antecedent_support
FROM (SELECT basket, codes, unnest(codes) AS held FROM {<inputs/baskets})
JOIN {<inputs/rules} ON antecedent[1] = held
WHERE CASE WHEN len(antecedent) = 1 THEN true ELSE list_has_all(codes, antecedent) END
