"""What import-linter's layers do not hold."""

import ast
import graphlib
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

import grimp
import pytest

import hepatomics
from hepatomics import parts
from hepatomics.code_version import imported_by

PACKAGE = Path(hepatomics.__file__).parent


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("hepatomics", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_files_import_each_other(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_each_class_has_a_name_of_its_own():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_each_entry_names_a_part():
    tables = [table for name, table in vars(parts).items() if name.isupper()]
    assert all(resolve_name(home) for table in tables for home in table.values())


def test_a_code_version_covers_every_import(imports):
    for module, imported in imports.items():
        assert imported - {"hepatomics"} <= imported_by(module), module


@pytest.mark.parametrize("module", ["assembly.case_job", "extraction.masked", "elastography.scan"])
def test_the_feature_cache_depends_on_the_engine_and_not_on_the_app_or_the_demos(module):
    packages = {name.split(".")[1] for name in imported_by(f"hepatomics.{module}")}
    assert "readers" in packages
    assert not packages & {"web", "cli", "commands", "phantoms", "report", "analysis", "learning"}
