"""Diagnostics after edits inside functions, at the cost of those functions alone.

The trees of the last full analysis stay where they are. An edited function is parsed and resolved
as an excerpt with offsets of its own, and only diagnostics are moved to where the text is now. In
any doubt there is no answer, and the caller analyses everything again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from runa_core.rune.analysis import Analysis, FunctionDef
from runa_core.rune.analysis.items import syntax_errors
from runa_core.rune.analysis.reporter import MAX_SUGGESTIONS
from runa_core.rune.analysis.resolver import arrange
from runa_core.rune.analysis.revision import Revision
from runa_core.rune.diagnostics import Diagnostic, Related
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import Parsed, ParseError
from runa_core.rune.syntax.errors import MAX_SOURCE_LENGTH
from runa_lsp.excerpt import Excerpt, Place, find_place, read_excerpt
from runa_lsp.reparse import difference, moved_error

_SHORT_FUNCTION = 4_000
"""In characters. A longer one that is also a quarter of its file is quicker left to `Reparser`."""


@dataclass
class _Patch:
    place: Place
    excerpt: Excerpt
    growth: int = 0
    findings: list[Diagnostic] = field(default_factory=list)


class _File:
    """A file as it was analysed, and the patches that make it `source`."""

    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        self.source = parsed.source
        self.patches: list[_Patch] = []
        """In source order."""

    def moved(self, offset: int) -> int:
        """Where an offset of the analysed text, outside the patches, is now."""
        return offset + sum(patch.growth for patch in self.patches if patch.place.end <= offset)

    def keeps(self, offset: int) -> bool:
        return not any(patch.place.start <= offset < patch.place.end for patch in self.patches)

    def locate(self, source: SourceFile, span: Span) -> Span:
        """`source` is the analysed one, or that of an excerpt."""
        for patch in self.patches:
            if source is patch.excerpt.parsed.source:
                distance = self.moved(patch.place.start) - patch.excerpt.function.name.end
                return Span(span.start + distance, span.end + distance)
        return Span(self.moved(span.start), self.moved(span.end))

    def follow(self, source: SourceFile) -> _Patch | None:
        """Parse the one function in which `source` differs."""
        start, end = difference(self.source.text, source.text)
        patch = self._patch_at(start)
        if patch is None or len(source.text) > MAX_SOURCE_LENGTH:
            return None
        place = patch.place
        if not self.moved(place.start) < start <= end <= self.moved(place.end):
            return None
        patch.growth += len(source.text) - len(self.source.text)
        self.source = source
        excerpt = read_excerpt(source, place, self.moved, self._errors_outside(place))
        if excerpt is None:
            return None
        patch.excerpt = excerpt
        return patch

    def _patch_at(self, offset: int) -> _Patch | None:
        for patch in self.patches:
            if offset <= patch.place.start:
                break
            if offset <= patch.place.end + patch.growth:
                return patch
            offset -= patch.growth
        place = find_place(self.parsed, offset)
        if place is None or not place.start < offset <= place.end:
            return None
        if place.end - place.start > max(_SHORT_FUNCTION, len(self.source.text) // 4):
            return None
        # What the function was must have had as little effect on the rest as what it will be.
        excerpt = read_excerpt(self.source, place, self.moved, self._errors_outside(place))
        if excerpt is None:
            return None
        distance = place.start - excerpt.function.name.end
        known = [error for error in self.parsed.errors if place.start <= error.start < place.end]
        if known != [moved_error(error, distance) for error in excerpt.errors]:
            return None
        self.patches.append(patch := _Patch(place, excerpt))
        self.patches.sort(key=lambda other: other.place.start)
        return patch

    def _errors_outside(self, place: Place) -> list[ParseError]:
        kept = [error for error in self.parsed.errors if self.keeps(error.start)]
        return [
            *(error for error in kept if not place.start <= error.start < place.end),
            *(
                e
                for patch in self.patches
                if patch.place is not place
                for e in patch.excerpt.errors
            ),
        ]


class Recheck:
    """Takes over an analysis, which no feature can use after that."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._revision = Revision(analysis)
        self._files = {name: _File(parsed) for name, parsed in analysis.files.items()}
        self._functions = {found.node: found for found in analysis.functions}

    def follow(self, source: SourceFile) -> bool:
        """Take in the new text of a file. After a False, this object is void."""
        file = self._files[source.name]
        if source.text == file.source.text:
            file.source = source
            return True
        patch = file.follow(source)
        function: FunctionDef | None = self._functions.get(patch.place.function) if patch else None
        if patch is None or function is None:
            return False
        parsed, node, errors = patch.excerpt
        findings = self._revision.replace(function, node, parsed.source)
        if findings is None:
            return False
        patch.findings = syntax_errors(parsed.source, errors) + findings
        # With so many errors, which of them get a suggestion depends on all the others.
        return max(map(_count_errors, (self.analysis.findings, self._findings()))) < MAX_SUGGESTIONS

    def diagnostics(self, more: Iterable[Diagnostic]) -> list[Diagnostic]:
        """All of them, without fixes. `more` comes from further checks of `analysis`."""
        findings = *self._findings(), *self._revision.unused, *more
        return arrange([self._located(found) for found in findings], self.analysis)

    def _findings(self) -> list[Diagnostic]:
        files = self._files
        kept = [f for f in self.analysis.findings if files[f.source.name].keeps(f.span.start)]
        return kept + [f for file in files.values() for p in file.patches for f in p.findings]

    def _located(self, found: Diagnostic) -> Diagnostic:
        source, span = self._locate(found.source, found.span)
        related = tuple(Related(*self._locate(r.source, r.span), r.message) for r in found.related)
        return Diagnostic(found.severity, found.code, found.message, source, span, related)

    def _locate(self, source: SourceFile, span: Span) -> tuple[SourceFile, Span]:
        file = self._files[source.name]
        return file.source, file.locate(source, span)


def _count_errors(findings: list[Diagnostic]) -> int:
    return sum(found.is_error for found in findings)
