"""Rules of the layout that import-linter cannot see."""

import pytest

import skybasket
from helpers import ROOT

pytestmark = pytest.mark.quick

PACKAGE = ROOT / "workflow/skybasket"
MODULES = sorted(PACKAGE.rglob("*.py"))


def test_no_module_lies_loose_at_the_top():
    assert sorted(path.name for path in PACKAGE.glob("*.py")) == ["__init__.py", "__main__.py"]


def test_only_the_store_names_its_tables():
    outside = [path for path in MODULES if path.parent.name != "store"]
    assert [path.name for path in outside if "stored_" in path.read_text()] == []


def test_every_package_is_in_the_wheel():
    listed = (ROOT / "pyproject.toml").read_text()
    packages = (".".join(path.parent.relative_to(PACKAGE.parent).parts) for path in MODULES)
    assert [name for name in packages if f'"{name}",' not in listed] == []


def test_the_apis_classes_can_be_imported(on_disk):
    run = on_disk.mine("paper")
    assert list(map(type, (on_disk, run, run.patterns()[0]))) == [skybasket.Warehouse, skybasket.Run, skybasket.Pattern]
