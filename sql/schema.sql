-- The tables of a new store. A test compares them with what the revisions in migrations/ give.
-- No table has a key or an index: they make bulk loads many times slower, and foreign keys block migrations.
-- An `amount` is a utility as a whole number of its dataset's `unit`, such as 0.01.
CREATE TABLE {mining}.alembic_version (version_num VARCHAR NOT NULL);
INSERT INTO {mining}.alembic_version VALUES ('0003');

CREATE SEQUENCE {mining}.dataset_ids;
CREATE SEQUENCE {mining}.run_ids;
CREATE SEQUENCE {mining}.load_ids;

CREATE TABLE {mining}.stored_datasets (
    dataset_id INTEGER, dataset VARCHAR, version INTEGER, source VARCHAR, loaded_at TIMESTAMP, unit DECIMAL(7, 6),
    group_columns VARCHAR[], transactions BIGINT, items BIGINT, lines BIGINT, total_utility DECIMAL(38, 6),
    positive_utility DECIMAL(38, 6), fingerprint VARCHAR, utility_meaning VARCHAR, command VARCHAR, time_column VARCHAR,
    time_format VARCHAR, customer_column VARCHAR, first_time TIMESTAMP, last_time TIMESTAMP, untimed BIGINT,
    customers BIGINT, levels VARCHAR[], has_taxonomy BOOLEAN, lines_revised INTEGER, levels_revised INTEGER,
    provenance JSON, next_tid INTEGER
);
CREATE TABLE {mining}.stored_files (dataset VARCHAR, path VARCHAR);
CREATE TABLE {mining}.stored_groups (dataset_id INTEGER, group_id INTEGER, group_values VARCHAR);
CREATE TABLE {mining}.stored_transactions (
    dataset_id INTEGER, tid INTEGER, transaction VARCHAR, group_id INTEGER, time TIMESTAMP, customer VARCHAR
);
-- `categories` has the number of an item's category at each level, or NULL. Categories are numbered after the items.
CREATE TABLE {mining}.stored_items (
    dataset_id INTEGER, item_id INTEGER, item VARCHAR, label VARCHAR, categories INTEGER[]
);
CREATE TABLE {mining}.stored_categories (
    dataset_id INTEGER, item_id INTEGER, item VARCHAR, name VARCHAR, level INTEGER, parent_id INTEGER
);
-- Labels and categories follow from these two. A catalog also lists items not yet sold, and a label is its level 0.
CREATE TABLE {mining}.stored_catalog (dataset_id INTEGER, item VARCHAR, level INTEGER, name VARCHAR);
-- What lines say of their item: its label, and the names of its categories. The row without a tid is what they usually
-- say. Only a transaction that says anything else has rows of its own, with all that it says.
CREATE TABLE {mining}.stored_descriptions (
    dataset_id INTEGER, item_id INTEGER, tid INTEGER, label VARCHAR, path VARCHAR[]
);
CREATE TABLE {mining}.stored_lines (dataset_id INTEGER, item_id INTEGER, tid INTEGER, amount BIGINT);
-- The lines that are returns. They are few, so the others carry no flag.
CREATE TABLE {mining}.stored_returns (dataset_id INTEGER, item_id INTEGER, tid INTEGER);
-- The transactions that the last sync did not find, which the next looks for again. An id may have to be erased, so
-- only its digest is kept.
CREATE TABLE {mining}.stored_missing (dataset_id INTEGER, digest UBIGINT, day DATE);
CREATE TABLE {mining}.rejects (
    dataset VARCHAR, dataset_version INTEGER, source VARCHAR, line BIGINT, column_name VARCHAR, value VARCHAR,
    reason VARCHAR, transaction VARCHAR, time TIMESTAMP, customer VARCHAR
);
CREATE TABLE {mining}.loads (
    load_id INTEGER, dataset VARCHAR, version INTEGER, mode VARCHAR, loaded_at TIMESTAMP, source VARCHAR, since DATE,
    added BIGINT, replaced BIGINT, removed BIGINT, rejected BIGINT, transactions BIGINT
);

CREATE TABLE {mining}.runs (
    run_id INTEGER, dataset VARCHAR, dataset_version INTEGER, mode VARCHAR, parameters JSON, algorithm VARCHAR,
    status VARCHAR, error VARCHAR, started_at TIMESTAMP, finished_at TIMESTAMP, pattern_count BIGINT,
    pair_twu_source VARCHAR, pair_join_rows BIGINT, sql_seconds DOUBLE, compile_seconds DOUBLE, search_seconds DOUBLE,
    write_seconds DOUBLE, nodes BIGINT, joins BIGINT, pruned_by_bound BIGINT, pruned_by_twu BIGINT,
    pruned_by_pairs BIGINT, rows_merged BIGINT, threads INTEGER, cluster JSON, peak_memory_bytes BIGINT,
    software_version VARCHAR, dataset_id INTEGER, dataset_transactions BIGINT, workspace VARCHAR, details JSON,
    name VARCHAR, dataset_next_tid INTEGER
);
CREATE TABLE {mining}.stored_run_groups (
    run_id INTEGER, group_id INTEGER, dataset VARCHAR, unit DECIMAL(7, 6), group_key VARCHAR, group_values VARCHAR,
    transactions BIGINT, positive_amount BIGINT
);
CREATE TABLE {mining}.stored_run_items (run_id INTEGER, code INTEGER, item VARCHAR, label VARCHAR, support INTEGER);
CREATE TABLE {mining}.stored_patterns (
    run_id INTEGER, pattern_id BIGINT, group_id INTEGER, layer INTEGER, amount BIGINT, support INTEGER, length INTEGER,
    codes INTEGER[]
);
-- What a bundle has besides its pattern. `amounts` runs beside the pattern's codes, and `add_ons` are codes too.
CREATE TABLE {mining}.stored_bundles (
    run_id INTEGER, pattern_id BIGINT, rank INTEGER, amounts BIGINT[], add_ons INTEGER[], expected_support DOUBLE,
    excess_amount DOUBLE, p_value DOUBLE, customers INTEGER, top_customer_share DOUBLE, later_support INTEGER,
    later_expected_support DOUBLE, holds BOOLEAN
);
-- A rule's items are codes of its run's rule items, which are all that the run saw. Those that are frequent come first,
-- in the order of their groups and ids. `amount` is what the consequent earns with the antecedent.
CREATE TABLE {mining}.stored_rules (
    run_id INTEGER, group_id INTEGER, antecedent INTEGER[], consequent INTEGER, support INTEGER,
    antecedent_support INTEGER, amount BIGINT, score FLOAT
);
CREATE TABLE {mining}.stored_rule_items (
    run_id INTEGER, group_id INTEGER, code INTEGER, item VARCHAR, label VARCHAR, name VARCHAR, support INTEGER,
    is_frequent BOOLEAN, seller_rank INTEGER
);
