"""Learning which functions a project's Python modules expose, by parsing them and not running them.

A module that does more than put `@expose` on its top-level functions is *open*: it may have
functions beyond those that were found, so the checker calls no name in it unknown.
"""

import ast
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from runa_core.image import HostFunction, HostModule
from runa_core.workspace.manifest import Manifest, is_inside

_Def = ast.FunctionDef | ast.AsyncFunctionDef
_Exposed = dict[str, tuple[str | None, HostFunction]]
"""By Python name: the Rune module, if `@expose` names one, and the function."""

MAX_FILES = 100
"""How many a module's imports are followed into. Through a link, they might never end."""
_REFLECTION = {"globals", "vars", "setattr", "exec", "eval", "__import__", "import_module"}


class HostStubs:
    """The host modules that a `runa.toml` names, as far as their text tells."""

    def __init__(self, manifest: Manifest, read: Callable[[Path], str | None]) -> None:
        self._folder = manifest.folder
        self._read = read
        self._functions: dict[str, dict[str, HostFunction]] = {}
        self.open: set[str] = set()
        self.knows_all_names = True
        """False if the name of some module is computed as the Python runs."""
        for host in manifest.hosts:
            self._add(host)

    @property
    def modules(self) -> list[HostModule]:
        return [HostModule(name, [*found.values()]) for name, found in self._functions.items()]

    def _add(self, host: Path | str) -> None:
        self._named: set[str] = set()
        self._seen: dict[Path, _Exposed] = {}
        self._is_complete = True
        if isinstance(host, Path):
            self._search_path, default = host.parent, host.stem
            exposed = self._exposed_by(host)
        else:
            self._search_path, default = self._folder, host.rpartition(".")[2]
            exposed = self._exposed_in(self._folder, host)
        for module, function in exposed.values():
            self._functions.setdefault(module or default, {})[function.name] = function
        for module in () if self._is_complete else (default, *self._named):
            self._functions.setdefault(module, {})
            self.open.add(module)

    def _exposed_in(self, folder: Path, dotted: str) -> _Exposed:
        base = folder.joinpath(*dotted.split("."))
        package = base / "__init__.py"
        return self._exposed_by(package if os.path.isfile(package) else Path(f"{base}.py"))

    def _exposed_by(self, file: Path) -> _Exposed:
        if file in self._seen:
            return self._seen[file]
        exposed = self._seen[file] = {}
        if len(self._seen) > MAX_FILES or (tree := self._parse(file)) is None:
            self._is_complete = False
            return exposed
        nodes = list(ast.walk(tree))
        aliases = (node for node in nodes if isinstance(node, ast.alias) and node.name == "expose")
        spellings = {"expose", *(alias.asname for alias in aliases if alias.asname)}
        unexplained = {node for node in nodes if _name_of(node) in spellings}
        for node in nodes:
            if isinstance(node, ast.Call) and node.func in unexplained:
                module = _literal(node, "module")
                self._named |= {module} if module else set()
                self.knows_all_names &= module != ""
            elif isinstance(node, ast.ImportFrom):
                exposed |= self._imported(node, file)
        for definition in tree.body:
            for marker, call in _markers(definition):
                name, module = (_literal(call, key) if call else None for key in ("name", "module"))
                if (
                    isinstance(definition, _Def)
                    and marker in unexplained
                    and "" not in (name, module)
                ):
                    unexplained.remove(marker)
                    exposed[definition.name] = module, _declare(definition, name)
        # An assignment can give an exposed function one more name.
        values = (node.value for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign))
        is_aliased = any(isinstance(v, ast.Attribute) or _name_of(v) in exposed for v in values)
        if unexplained or is_aliased or any(_name_of(node) in _REFLECTION for node in nodes):
            self._is_complete = False
        return exposed

    def _imported(self, node: ast.ImportFrom, importer: Path) -> _Exposed:
        """Importing an exposed function exposes it again, under the importer's name."""
        dotted = node.module or ""
        if not node.level and dotted.partition(".")[0] in {*sys.stdlib_module_names, "runa_core"}:
            return {}
        folder = importer.joinpath(*[".."] * node.level) if node.level else self._search_path
        theirs = self._exposed_in(Path(os.path.normpath(folder)), dotted)
        found: _Exposed = {}
        for alias in node.names:
            if alias.name == "*":
                found |= theirs
            elif alias.name in theirs:
                found[alias.asname or alias.name] = theirs[alias.name]
                self._is_complete &= alias.asname is None
        return found

    def _parse(self, file: Path) -> ast.Module | None:
        text = self._read(file) if is_inside(file, self._folder) else None
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes in its strings
                return None if text is None else ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _name_of(node: ast.AST | None) -> str | None:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", None)


def _markers(statement: ast.stmt) -> Iterator[tuple[ast.expr, ast.Call | None]]:
    """What names each decorator, and the call that gives it arguments."""
    for each in getattr(statement, "decorator_list", ()):
        yield (each.func, each) if isinstance(each, ast.Call) else (each, None)


def _literal(call: ast.Call, keyword: str) -> str | None:
    """A keyword argument: None if it is not given, and empty if it is computed."""
    for given in call.keywords:
        if given.arg in (keyword, None):
            value = given.value.value if isinstance(given.value, ast.Constant) else ""
            return value if isinstance(value, str) else None
    return None


def _declare(definition: _Def, name: str | None) -> HostFunction:
    arguments = definition.args
    is_wrapped = len(definition.decorator_list) > 1  # so it may take other arguments
    return HostFunction(
        name or definition.name,
        tuple(argument.arg for argument in (*arguments.posonlyargs, *arguments.args)),
        doc=ast.get_docstring(definition) or "",
        is_async=isinstance(definition, ast.AsyncFunctionDef),
        optional=len(arguments.defaults),
        variadic=arguments.vararg is not None or is_wrapped,
    )
