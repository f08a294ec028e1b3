"""Each option's line in the CLI. Its name, type, default and checks are those of its model, in spec/options.py."""

from typing import NamedTuple


class Flag(NamedTuple):
    help: str
    metavar: str | None = None
    panel: str | None = None
    envvar: str | None = None


# fmt: off
FLAGS = {
    "db": Flag("The DuckDB file.", "PATH", "Database", "SKYBASKET_DB"),
    "memory_limit": Flag("DuckDB spills to disk past this, such as 4GB.", "SIZE", "Database"),
    "lock_timeout": Flag("How long to wait for a locked file.", "SECONDS", "Database", "SKYBASKET_LOCK_TIMEOUT"),

    "table": Flag("Read this table instead of a file.", "TABLE"),
    "query": Flag("Read this query's rows instead of a file.", "SQL"),
    "url": Flag("The SQLAlchemy URL of the table's or query's database.", "URL"),

    "replace": Flag("Replace the dataset. Its runs stay."),
    "append": Flag("Add the transactions that the dataset lacks."),
    "upsert": Flag("Append, and replace transactions that changed."),
    "sync": Flag("Make the dataset equal to the source, for its last days, from a day on, or for all.", "3d|DATE|all"),
    "changed_at": Flag("With --sync: also read older transactions, if this column says they changed.", "COLUMN"),
    "keep_days": Flag("Remove the transactions from before the dataset's N newest days.", "N"),
    "force": Flag("Go on even if the source looks half loaded, or would be read in another way."),

    "delete transaction": Flag("The transaction with this id. Repeatable.", "ID"),
    "delete customer": Flag("All transactions of this customer. Repeatable.", "ID"),
    "before": Flag("All transactions from before this day.", "DATE"),

    "target table": Flag("Put the rows in this table, as table or schema.table.", "TABLE"),
    "target url": Flag("The SQLAlchemy URL of its database. By default, it is in --db.", "URL"),
    "overwrite": Flag("Also replace the rows of a table of your own, or of another kind of result."),
    "allow_empty": Flag("Let an empty result replace the table's rows."),
    "min_rows": Flag("Fail, and leave the table alone, if the result has fewer rows.", "N"),
    "history": Flag("Add the rows, and keep those of earlier runs."),
    "runs_table": Flag("Put the run's metadata in this table, in the same transaction.", "TABLE"),

    "transaction": Flag("The order's id. Repeat it for a key of several columns or expressions.", "COLUMN", "Columns"),
    "item": Flag("The product's id.", "COLUMN", "Columns"),
    "label": Flag("The product's name.", "COLUMN", "Columns"),
    "utility": Flag("What a line earns: a column, or an expression.", "COLUMN|SQL", "Columns"),
    "quantity": Flag("Units sold, to multiply by --price or --profits.", "COLUMN", "Columns"),
    "price": Flag("What a unit earns.", "COLUMN", "Columns"),
    "cost": Flag("What a unit costs, to take off its price.", "COLUMN", "Columns"),
    "order_discount": Flag("An amount off the whole order, to share among its lines.", "COLUMN|SQL", "Columns"),
    "count": Flag("Each item earns 1 in each transaction that has it.", None, "Columns"),
    "profits": Flag("A file or table with each item's profit a unit.", "FILE|TABLE", "Columns"),
    "profit_item": Flag("The profit table's item.", "COLUMN", "Columns"),
    "profit_column": Flag("The profit table's profit.", "COLUMN", "Columns"),
    "group": Flag("A column or SQL expression to keep for --only and --by. Repeatable.", "COLUMN", "Columns"),
    "time": Flag("The order's day or time.", "COLUMN", "Columns"),
    "time_format": Flag("day-first, month-first, year-first, or a format such as %d.%m.%Y.", "FORMAT", "Columns"),
    "customer": Flag("The customer's id.", "COLUMN", "Columns"),
    "catalog": Flag("A file, table or query of products, with their labels or --levels.", "FILE|TABLE", "Columns"),
    "catalog_item": Flag("The catalog's item.", "COLUMN", "Columns"),
    "levels": Flag("Category columns of the lines or the catalog, broadest first.", "A,B,C", "Columns"),
    "taxonomy": Flag("Categories, as SPMF's child,parent lines.", "FILE", "Columns"),
    "shape": Flag("A row is a line, a basket, or a basket with a column an item.", "lines|baskets|matrix", "Reading"),
    "split": Flag("The item cell is a list, with this between the items.", "CHAR", "Reading"),
    "where": Flag("Keep only the rows that meet this condition.", "SQL", "Reading"),
    "status": Flag("What a status means: sale, return or void. Repeatable.", "VALUE=MEANING", "Reading"),
    "delimiter": Flag("The character between cells, if not , ; | or a tab.", "CHAR", "Reading"),
    "decimal": Flag("The decimal mark, where values leave it open.", "point|comma", "Reading"),
    "encoding": Flag("The encoding, if not UTF-8, UTF-16 or cp1252.", "NAME", "Reading"),
    "sheet": Flag("The workbook's sheet.", "NAME", "Reading"),
    "profit_sheet": Flag("The sheet with the profit table.", "NAME", "Reading"),
    "catalog_sheet": Flag("The sheet with the catalog.", "NAME", "Reading"),
    "merge_case": Flag("Merge item ids that differ only in letter case.", None, "Reading"),
    "skip_bad_rows": Flag("Load the rest, and keep bad rows in mining.rejects.", None, "Reading"),

    "min_utility": Flag("Every pattern that earns at least this: an amount, or a share of all gains.", "N|P%"),
    "top_k": Flag("The K patterns that earn most. With no mode, 20.", "K"),
    "skyline": Flag("The patterns that no other beats in both utility and support."),
    "layers": Flag("With --skyline: this many layers.", "N", "Constraints"),
    "min_length": Flag("At least this many items.", "N", "Constraints"),
    "max_length": Flag("At most this many items.", "N", "Constraints"),
    "min_support": Flag("In at least this many transactions.", "N|P%", "Constraints"),
    "min_all_confidence": Flag("In at least this share of each of its items' transactions.", "X", "Constraints"),
    "include": Flag("With this item, by id or label. Repeatable.", "ITEM", "Constraints"),
    "closed": Flag("No longer pattern has the same support.", None, "Constraints"),
    "maximal": Flag("No longer pattern reaches --min-utility.", None, "Constraints"),

    "bundles top_k": Flag("At most this many bundles.", "K", "Bundles"),
    "bundles min_support": Flag("In at least this many orders.", "N|P%", "Bundles"),
    "bundles max_length": Flag("At most this many items.", "N", "Bundles"),
    "min_lift": Flag("At least this many times as often as by chance.", "X", "Bundles"),
    "min_customers": Flag("Bought by at least this many, where customers are known.", "N", "Bundles"),
    "bundles include": Flag("With this item in every bundle, by id or label. Repeatable.", "ITEM", "Bundles"),
    "across": Flag("With no two items of one category at this level.", "LEVEL", "Bundles"),
    "holdout": Flag("Leave out the latest orders, or those from this day on, and test on them.", "P%|DATE", "Bundles"),

    "rules min_support": Flag("A rule's items are together in at least this many orders.", "N|P%", "Rules"),
    "min_confidence": Flag("At least this share of the antecedent's orders have the item too.", "X", "Rules"),
    "rules max_length": Flag("At most this many items, counting the one suggested.", "N", "Rules"),
    "keep": Flag("Each antecedent's best rules by expected utility, or with 0 all.", "N", "Rules"),
    "rules include": Flag("With this item in every antecedent, by id or label. Repeatable.", "ITEM", "Rules"),
    "seed": Flag("Decides which items of each order are shown.", "N"),
    "rules holdout": Flag("Test on the latest orders, or on those from this day on.", "P%|DATE"),
    "recommend top_k": Flag("This many suggestions.", "K"),
    "run": Flag("Use the rules of the run with this id or name.", "RUN"),
    "recommend group": Flag("Use this group's rules, from a run with --by or --per-group.", "GROUP"),

    "exclude": Flag("Without this item or category. Repeatable.", "ITEM", "Scope"),
    "since": Flag("From this day on, such as 2025-03-01.", "DATE", "Scope"),
    "until": Flag("Up to and including this day.", "DATE", "Scope"),
    "last": Flag("The dataset's newest days or weeks.", "90d|12w", "Scope"),
    "only": Flag("This value of a --group column. Repeatable.", "COLUMN=VALUE", "Scope"),
    "level": Flag("Take items as their categories at this level, or at all levels with mixed.", "NAME|mixed", "Scope"),
    "by": Flag("An answer for each week, month, quarter, year or value of a --group column.", "PERIOD|COLUMN", "Scope"),
    "per_group": Flag("An answer for each combination of all --group columns.", None, "Scope"),

    "algorithm": Flag("auto, or a paper's: u-vertical or p-miner.", "NAME", "Search"),
    "threads": Flag("By default, one a core.", "N", "Search"),
    "scheduler": Flag("Search on this Dask cluster.", "ADDRESS", "Search"),
    "max_patterns": Flag("Fail if the answer is larger.", "N", "Search"),
    "pair_budget": Flag("Compute pair TWUs in SQL up to this many joined rows.", "ROWS", "Search"),
    "time_limit": Flag("Fail, and store nothing, if finding the answer takes longer.", "SECONDS", "Search"),
    "search_memory": Flag("Refuse a search that needs more. By default, the free memory.", "SIZE", "Search"),
}
# What a command's help shows first, before the panels.
FIRST = {
    "bundles": ("top_k", "min_support", "include", "exclude", "last", "holdout"),
    "mine": ("min_support", "min_length", "max_length"),
    "rules": ("min_support", "min_confidence", "exclude", "last"),
    "load": ("transaction", "item", "utility", "where"),
}
# fmt: on
