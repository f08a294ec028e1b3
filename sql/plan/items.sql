-- Each item of each group with its support, utility and TWU.
-- TUs come from the `unrolled` lines, in which no category repeats what its items earn.
WITH transaction_utility AS (WITH lines AS NOT MATERIALIZED ({unrolled}) {stages/transaction_utility}),
lines AS NOT MATERIALIZED ({lines})
{stages/item_twu}
