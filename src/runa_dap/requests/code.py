"""The code that an image has loaded: sources, modules and instructions."""

from attrs import evolve

from runa_core.debug.model import LoadedText
from runa_core.ops.debug import DebugDisassemble, DebugSources
from runa_dap import arguments as args
from runa_dap.errors import RequestError
from runa_dap.events import module
from runa_dap.framing import Json
from runa_dap.session import Session


async def source(session: Session, arguments: args.SourceRequest) -> Json:
    reference = arguments.source.source_reference or arguments.source_reference
    document = session.documents.find(evolve(arguments.source, source_reference=reference))
    if document.copy_of is None:
        raise RequestError(f"{document.name} has no reference; the editor can open it by its path")
    return {"content": document.copy_of.text, "mimeType": "text/x-rune"}


async def _loaded(session: Session) -> list[tuple[LoadedText, Json]]:
    target = session.need_target()
    texts = (await target.call(DebugSources(target.session))).sources
    return [(text, await session.documents.source(target, text)) for text in texts]


async def loaded_sources(session: Session, arguments: args.Nothing) -> Json:
    return {"sources": [shown for _, shown in await _loaded(session)]}


async def modules(session: Session, arguments: args.Modules) -> Json:
    every = [module(text, shown) for text, shown in await _loaded(session)]
    page = every[arguments.start_module :][: arguments.module_count or None]
    return {"modules": page, "totalModules": len(every)}


def offset_address(address: str, offset: int) -> str:
    """Move an address. Every instruction is one byte long."""
    try:
        return f"{int(address, 0) + offset:#010x}" if offset else address
    except ValueError:
        return address  # the image says what is wrong with it


async def disassemble(session: Session, arguments: args.Disassemble) -> Json:
    target = session.need_target()
    request = DebugDisassemble(
        target.session,
        offset_address(arguments.memory_reference, arguments.offset),
        arguments.instruction_count,
        arguments.instruction_offset,
    )
    shown, last_source = [], None
    for instruction in (await target.call(request)).instructions:
        fields: Json = {"address": instruction.address, "instruction": instruction.text}
        if instruction.function:
            fields["symbol"] = instruction.function
        if (place := instruction.location) is None:
            fields["presentationHint"] = "invalid"
        else:
            fields |= session.editor.span(place)
            if place.source_id != last_source:  # the rest are taken to be in the same source
                fields["location"] = await session.documents.source(target, place)
                last_source = place.source_id
        shown.append(fields)
    return {"instructions": shown}
