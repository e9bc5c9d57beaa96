"""Carries out the operations on sources and their history."""

from itertools import zip_longest

from runa_core.debug.programs import plain_text
from runa_core.errors import ErrorCode
from runa_core.image import Source
from runa_core.image.code.sources import Revision
from runa_core.ops import sources as ops
from runa_core.ops.context import Context
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Done
from runa_core.ops.table import Job, handles
from runa_core.ops.times import iso_time
from runa_core.rune.diagnostics import Diagnostic

MAX_CHANGED_CHARACTERS = 200


def _info(source: Source) -> ops.SourceInfo:
    return ops.SourceInfo(source.path, source.source_id, len(source.text.encode()))


@handles(ops.ListSources)
def list_sources(context: Context, request: ops.ListSources) -> ops.SourceList:
    return ops.SourceList([_info(source) for source in context.image.sources.list()])


@handles(ops.ReadSource)
def read_source(context: Context, request: ops.ReadSource) -> ops.SourceText:
    sources = context.image.sources
    found = (
        sources.read(request.path)
        if request.revision is None
        else sources.revision(request.path, request.revision)
    )
    return ops.SourceText(request.path, found.source_id, found.text)


@handles(ops.WriteSource)
def write_source(context: Context, request: ops.WriteSource) -> ops.SourceInfo:
    sources = context.image.sources
    if request.expected_source_id is None and sources.find(request.path) is not None:
        raise OpError(ErrorCode.SOURCE_EXISTS, f"the source {request.path!r} already exists")
    return _info(sources.save(request.path, request.text, request.expected_source_id))


@handles(ops.CommitSource)
def commit_source(context: Context, request: ops.CommitSource) -> ops.Revision:
    sources = context.image.sources
    sources.commit(request.path, context.image.clock.time_of_day())
    return _described(sources.history(request.path)[-2:])[-1]


@handles(ops.SourceHistory)
def source_history(context: Context, request: ops.SourceHistory) -> ops.History:
    return ops.History(_described(context.image.sources.history(request.path)))


def _described(revisions: list[Revision]) -> list[ops.Revision]:
    earlier = ["", *(each.text for each in revisions)]
    return [
        ops.Revision(
            each.revision,
            each.source_id,
            None if each.wall_ms is None else iso_time(each.wall_ms),
            _first_change(before, each.text),
        )
        for before, each in zip(earlier, revisions, strict=False)
    ]


def _first_change(before: str, after: str) -> ops.ChangedLine | None:
    """A new line ending, or a byte order mark, changes no line."""
    old, new = (plain_text(text).split("\n") for text in (before, after))
    for number, (was, now) in enumerate(zip_longest(old, new), 1):
        if was != now:
            return ops.ChangedLine(number, (now or "").strip()[:MAX_CHANGED_CHARACTERS])
    return None


@handles(ops.RollbackSource)
def rollback_source(context: Context, request: ops.RollbackSource) -> ops.SourceInfo:
    sources = context.image.sources
    if request.expected_source_id is None:
        return _info(sources.rollback(request.path, request.revision))
    text = sources.revision(request.path, request.revision).text
    return _info(sources.save(request.path, text, request.expected_source_id))


@handles(ops.RenameSource)
def rename_source(context: Context, request: ops.RenameSource) -> ops.SourceInfo:
    context.image.code.rename_source(request.path, request.new_path, request.update_actors)
    return _info(context.image.sources.read(request.new_path))


@handles(ops.DeleteSource)
def delete_source(context: Context, request: ops.DeleteSource) -> Done:
    context.image.code.delete_source(request.path)
    return Done()


@handles(ops.ValidateSource)
def validate_source(context: Context, request: ops.ValidateSource) -> Job[ops.Validation]:
    def validate() -> ops.Validation:
        diagnostics = context.image.code.validate(request.text, request.path)
        return ops.Validation([_problem(each, request.text) for each in diagnostics])

    validation = context.owner.in_background(validate)
    yield validation
    return validation.result()


def _problem(diagnostic: Diagnostic, text: str) -> ops.Problem:
    source, message = diagnostic.source, diagnostic.message
    start, end = (ops.Position(*source.position(offset, "utf-16")) for offset in diagnostic.span)
    if source.text != text:
        # It is in a file that `mod` named, so it has no place in this text.
        message = f"{source.name}:{start.line + 1}: {message}"
        start = end = ops.Position(0, 0)
    return ops.Problem(
        "error" if diagnostic.is_error else "warning",
        str(diagnostic.code),
        message,
        ops.Range(start, end),
    )
