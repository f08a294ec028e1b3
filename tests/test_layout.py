"""Rules of the layout that import-linter cannot see."""

import ast
from collections import Counter

import pytest

import skybasket
from helpers import ROOT

pytestmark = pytest.mark.quick

PACKAGE = ROOT / "workflow/skybasket"
MODULES = sorted(PACKAGE.rglob("*.py"))


def repeated(names):
    return [name for name, uses in Counter(names).items() if uses > 1]


def test_no_module_lies_loose_at_the_top():
    assert sorted(path.name for path in PACKAGE.glob("*.py")) == ["__init__.py", "__main__.py"]


def test_no_two_modules_or_classes_share_a_name():
    """A command's module is named after the command, and so may be the module that does its work."""
    own = [path for path in MODULES if path.parent.name != "commands" and path.stem != "__init__"]
    nodes = (node for path in MODULES for node in ast.parse(path.read_text()).body)
    assert repeated(path.stem for path in own) == []
    assert repeated(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef)) == []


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
