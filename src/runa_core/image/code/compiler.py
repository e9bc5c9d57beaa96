"""Compiles sources into code. Actors on the same texts share one compiled program."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from attrs import frozen

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.image.code.bundle import Bundle
from runa_core.image.code.hosts import HostModule
from runa_core.image.code.sources import (
    SUFFIX,
    MemoryFiles,
    Source,
    Sources,
    path_problem,
)
from runa_core.rune.analysis import analyze
from runa_core.rune.codegen.unit import Unit
from runa_core.rune.compiler import CompileError, compile_unit
from runa_core.rune.diagnostics import Diagnostic, render
from runa_core.rune.source import SourceDecodeError, SourceFile
from runa_core.rune.vm.library import Library
from runa_core.values.drafts import thawer_of

KEPT_UNUSED_UNITS = 32
_MAX_RENDERED_ERRORS = 10
_SIGNATURES = {"handle": ("ctx", "msg"), "upgrade": ("ctx",), "shutdown": ("ctx",)}


class Code:
    """A compiled program, with the bundle of texts that it was compiled from."""

    def __init__(self, bundle: Bundle, modules: dict[str, Source | None], unit: Unit) -> None:
        self.bundle = bundle
        self.id, self.source, self.sources = bundle.id, bundle.root, bundle.sources
        self.modules = modules
        """Every path at which the compiler looked for a module, and what it found."""
        self.unit = unit
        self.thaw = thawer_of(unit).thaw
        """Makes a Rune value of a portable one, for this program."""
        self.problem: str | None = None
        """Why stored texts no longer compile. Then `unit` is empty, and no turn can run."""
        self.handle = unit.function("handle")
        self.upgrade = unit.function("upgrade")
        self.shutdown = unit.function("shutdown")
        init = unit.analysis.entry("init")
        self.has_init = bool(init and init.node.visibility == "pub" and len(init.node.params) == 1)

    @property
    def is_actor(self) -> bool:
        return self.handle is not None

    def has_modules(self, find: Callable[[str], Source | None]) -> bool:
        """Whether each `mod` would find the same file again."""
        return _finds_again(self.modules, find)

    def check_actor(self) -> None:
        path = quote(self.source.path)
        if not self.is_actor:
            raise ImageError(
                ErrorCode.COMPILE_ERROR, f"{path} is no actor: it lacks `pub fn handle(ctx, msg)`"
            )
        for name, parameters in _SIGNATURES.items():
            function = self.unit.function(name)
            if function and function.arity != len(parameters):
                raise ImageError(
                    ErrorCode.COMPILE_ERROR,
                    f"`{name}` in {path} must be declared as `{name}({', '.join(parameters)})`",
                )


@frozen(eq=False)
class Behavior:
    """An actor's code, and the source path from which a reload would take its successor."""

    path: str
    code: Code
    replaces: Code | None = None
    """For a temporary behavior, the shared code that the actor had before."""

    @property
    def temporary(self) -> bool:
        return self.replaces is not None


class _Modules:
    """Finds the files of `mod` items among the sources, and remembers where it looked."""

    def __init__(self, sources: Sources) -> None:
        self._find = sources.find
        self.found: dict[str, Source | None] = {}

    def __call__(self, name: str) -> SourceFile | None:
        path = name.removesuffix(SUFFIX)
        if path_problem(path):
            return None
        try:
            source = self.found[path] = self._find(path)
        except ImageError as error:
            raise SourceDecodeError(error.message) from None
        return SourceFile(name, source.text) if source else None


class Compiled(NamedTuple):
    """The outcome of compiling, with what was found at each path where a module was looked for."""

    outcome: Code | ImageError
    modules: dict[str, Source | None]


class Compiler:
    """Compiles each program once, and keeps it while it is in use. Images may share a compiler."""

    def __init__(
        self,
        hosts: tuple[HostModule, ...],
        make_library: Callable[[tuple[HostModule, ...]], Library],
    ) -> None:
        self.hosts = hosts
        self.library = make_library(hosts)
        self._make_library = make_library
        self._by_root: WeakValueDictionary[tuple[str, str], Code] = WeakValueDictionary()
        self._by_key: WeakValueDictionary[str, Code] = WeakValueDictionary()
        self._recent: deque[Code] = deque(maxlen=KEPT_UNUSED_UNITS)
        self.perform: Callable[[Source, Callable[[], Compiled]], Compiled] = lambda _, work: work()
        """Does the work of compiling a working source, which a host may move to another thread."""

    def __len__(self) -> int:
        return len(self._by_key)

    def compile(self, root: Source, sources: Sources) -> Code:
        key = (root.path, root.source_id)
        code = self._by_root.get(key)
        if code is not None and code.has_modules(sources.find):
            return code
        work = partial(_compile, root, sources.detached(), self.hosts, self.library)
        compiled = self.perform(root, work)
        if not _finds_again(compiled.modules, sources.find):  # one was edited meanwhile
            return self.compile(root, sources)
        code = self._by_root[key] = self._keep(compiled)
        return code

    def load(self, path: str, sources: Sources) -> Behavior:
        """Read the working source at `path` afresh, compile it, and check that it is an actor."""
        code = self.compile(sources.read(path), sources)
        code.check_actor()
        return Behavior(path, code)

    def code_of(self, bundle: Bundle) -> Code:
        """The program that a turn ran, compiled again if it is no longer kept."""
        if code := self._by_key.get(bundle.key):
            return code
        texts = MemoryFiles({path: source.text for path, source in bundle.sources.items()})
        library = self.library if bundle.hosts == self.hosts else self._make_library(bundle.hosts)
        return self._keep(_compile(bundle.root, Sources(texts), bundle.hosts, library))

    def revive(self, bundle: Bundle) -> Code:
        """Like `code_of`, but texts that no longer compile give code that has a `problem`."""
        try:
            return self.code_of(bundle)
        except ImageError as error:
            empty = compile_unit(SourceFile(bundle.root.path + SUFFIX, ""), self.library)
            code = Code(bundle, dict(list(bundle.sources.items())[1:]), empty)
            code.problem, self._by_key[bundle.key] = error.message, code
            return code

    def validate(self, root: Source, sources: Sources) -> list[Diagnostic]:
        return list(analyze(_file(root), self.library, _Modules(sources)).diagnostics)

    def _keep(self, compiled: Compiled) -> Code:
        outcome = compiled.outcome
        if isinstance(outcome, ImageError):  # Several may have waited for it, so each gets its own.
            raise ImageError(outcome.code, outcome.message, outcome.diagnostics)
        code = self._by_key.setdefault(outcome.bundle.key, outcome)
        self._recent.append(code)
        return code


def _compile(
    root: Source, sources: Sources, hosts: tuple[HostModule, ...], library: Library
) -> Compiled:
    modules = _Modules(sources)
    try:
        unit = compile_unit(_file(root), library, modules)
    except CompileError as error:
        return Compiled(_compile_error(root, list(error.diagnostics)), modules.found)
    except MemoryError:
        problem = "does not compile in the memory that there is; split it among actors"
        return Compiled(ImageError(ErrorCode.COMPILE_ERROR, f"{quote(root.path)} {problem}"), {})
    bundle = Bundle.of([root, *filter(None, modules.found.values())], hosts)
    return Compiled(Code(bundle, modules.found, unit), modules.found)


def _finds_again(modules: dict[str, Source | None], find: Callable[[str], Source | None]) -> bool:
    try:
        return all(find(path) == found for path, found in modules.items())
    except ImageError:
        return False


def _file(source: Source) -> SourceFile:
    return SourceFile(source.path + SUFFIX, source.text)


def _compile_error(root: Source, diagnostics: list[Diagnostic]) -> ImageError:
    errors = [each for each in diagnostics if each.is_error]
    lines = [f"{quote(root.path)} does not compile", *map(render, errors[:_MAX_RENDERED_ERRORS])]
    if len(errors) > _MAX_RENDERED_ERRORS:
        lines.append(f"and {len(errors) - _MAX_RENDERED_ERRORS} more errors")
    return ImageError(ErrorCode.COMPILE_ERROR, "\n".join(lines), diagnostics)
