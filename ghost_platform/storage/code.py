"""Keys for code: a stage's own modules, those that they import, and the libraries that decide its result."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ghost_platform.storage.keys import content_key, digest

ROOT = Path(__file__).parents[2]
PACKAGE = "ghost_platform"
# These keep and move results, but do not decide them.
PLUMBING = tuple(f"{PACKAGE}.{name}" for name in ("errors", "storage", "registry", "orchestration.factory"))
LIBRARIES = {"sklearn": "scikit-learn", "dateutil": "python-dateutil"} | {
    name: name
    for name in ("duckdb", "jinja2", "kloppy", "lxml", "matplotlib", "numba", "numpy", "pandas", "scipy")
}


@cache
def code_version(*modules: str) -> str:
    """A key that changes with the code of these modules, but not with its comments, docstrings or layout."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        if library := LIBRARIES.get(name.partition(".")[0]):
            found[library] = version(library)
        elif (path := _source(name, name in modules)) and not name.startswith(PLUMBING):
            found[name], imports = _read(path)
            waiting += imports
    return digest(found)


def _source(module: str, is_named: bool) -> Path | None:
    if module.partition(".")[0] != PACKAGE:
        # A user's own module counts where it is named, such as a utility or a model's description.
        file = getattr(sys.modules.get(module), "__file__", None) if is_named else None
        return Path(file) if file and file.endswith(".py") else None
    stem = ROOT.joinpath(*module.split("."))
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


@cache
def _read(path: Path) -> tuple[str, list[str]]:
    """A module's key, and the names that it imports."""
    tree = ast.parse(path.read_bytes())
    imports = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    templates = (path.parent / "templates").rglob("*.*") if "jinja2" in imports else ()
    return digest(ast.unparse(tree), content_key(templates)), imports


def _statements(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        is_for_types = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
        if not (is_for_types or isinstance(node, ast.expr)):
            yield node
            yield from _statements(node)
