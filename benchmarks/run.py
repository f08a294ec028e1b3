"""Runs the benchmarks and prints their tables. With --write, puts them in docs/performance.md."""

import argparse
import os
import re
import tempfile
from pathlib import Path

import against_peers
import on_a_cluster
import on_bundles
import on_changes
import on_its_own
import on_loading
import on_remining
import on_reports
import on_rules
from measure import skybasket

DOCS = Path(__file__).resolve().parents[1] / "docs"
SECTIONS = {
    section.__name__: section
    for section in (
        against_peers.speed, on_its_own.constraints, on_its_own.startup, on_its_own.threads, on_its_own.top_k,
        on_its_own.groups, on_a_cluster.cluster, on_loading.scale, on_loading.loading, on_loading.checks,
        on_its_own.scoring, against_peers.skylines, against_peers.fhm, against_peers.upgrowth, against_peers.pami,
        against_peers.levels, on_its_own.scopes, on_bundles.bundles, on_bundles.holding,
        on_rules.rules, on_rules.suggestions, on_reports.reports, on_its_own.hard, on_its_own.njit,
        on_changes.syncing, on_changes.year, on_remining.remining,
    )
}  # fmt: skip


def write(name: str, text: str) -> None:
    page = DOCS / "performance.md"
    page.write_text(
        re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", lambda m: f"{m[1]}{text}\n{m[2]}", page.read_text())
    )
    if name == "speed":
        import chart

        chart.draw(DOCS / "speed.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"by default all: {', '.join(SECTIONS)}")
    parser.add_argument("--write", action="store_true", help="update the documentation")
    parser.add_argument("--folder", help="keep generated data here, for the next time")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        os.makedirs(arguments.folder or temporary, exist_ok=True)
        os.chdir(arguments.folder or temporary)
        skybasket("compile")
        for name in arguments.sections or SECTIONS:
            text = SECTIONS[name]()
            print(f"## {name}\n\n{text}\n", flush=True)
            if arguments.write:
                write(name, text)


if __name__ == "__main__":
    main()
