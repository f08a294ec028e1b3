"""One program's way from a data frame of lines to a table of all its rules: PROGRAM LINES.parquet SUPPORT RULES.json.

It is timed from within, after imports and a run on a few lines.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

Rule = tuple[list[str], str, int, float]  # The antecedent, the consequent, support and confidence.


def by_skybasket(lines: pd.DataFrame, support: int) -> Any:
    import skybasket

    warehouse = skybasket.connect(":memory:")
    warehouse.load(lines, "lines")
    return warehouse.rules("lines", min_support=support, max_length=1000, keep=0, threads=2).to_arrow()


def by_mlxtend(lines: pd.DataFrame, support: int) -> Any:
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    baskets, encoder = lines.groupby("transaction")["item"].agg(list).tolist(), TransactionEncoder()
    matrix = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    itemsets = fpgrowth(matrix, (support - 0.5) / len(matrix), use_colnames=True)
    return association_rules(itemsets, len(matrix), min_threshold=0)


def by_rusket(lines: pd.DataFrame, support: int) -> Any:
    import rusket

    matrix = rusket.from_transactions(lines, "transaction", "item")
    return rusket.association_rules(
        rusket.fpgrowth(matrix, (support - 0.5) / len(matrix)), len(matrix), min_threshold=0
    )


def listed(found: Any, transactions: int) -> Iterator[Rule]:
    """The peers also give rules with several consequents, which are left out here."""
    if not isinstance(found, pd.DataFrame):
        yield from zip(
            *(found[name].to_pylist() for name in ("antecedent", "consequent", "support", "confidence")), strict=True
        )
        return
    for antecedent, consequents, share, confidence in found[
        ["antecedents", "consequents", "support", "confidence"]
    ].to_numpy():
        if len(consequents) == 1:
            yield sorted(antecedent), *consequents, round(share * transactions), confidence


def main() -> None:
    program, source, support, target = sys.argv[1:]
    find, lines = globals()[f"by_{program}"], pd.read_parquet(source)
    find(pd.DataFrame({"transaction": list("112233"), "item": list("ababab"), "utility": 1.5}), 2)
    started = time.perf_counter()
    found = find(lines, int(support))
    print(json.dumps({"seconds": time.perf_counter() - started}))
    Path(target).write_text(json.dumps(sorted(listed(found, lines["transaction"].nunique()))))


if __name__ == "__main__":
    main()
