"""What docs/architecture.md promises about the source, beyond the layers that import-linter holds."""

import ast
from collections import Counter

from taskwarden.registry import AGENTS
from tests.manual import ROOT
from tests.source import MODULES, PACKAGE


def test_no_folder_holds_more_than_16_modules():
    sizes = Counter(path.parent for path in MODULES if path.name != "__init__.py")
    assert {folder: size for folder, size in sizes.items() if size > 16} == {}


def test_each_module_begins_by_saying_what_it_does():
    assert [path for path, tree in MODULES.items() if not ast.get_docstring(tree)] == []


def test_no_two_classes_share_a_name():
    classes = (node for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    counts = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_rules_name_no_agent():
    spellings = {name.replace("-", joiner) for name in AGENTS for joiner in "-_"}
    found = [
        (path, node.value)
        for path, tree in MODULES.items()
        if path.parts[0] == "core"
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and any(name in str(node.value) for name in spellings)
    ]
    assert found == []


def test_each_folder_of_tests_is_named_after_one_of_the_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert {str(folder) for folder in folders if not (PACKAGE / folder).is_dir()} == {"live", "released"}
