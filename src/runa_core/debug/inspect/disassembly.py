"""A program as its list of instructions: the places at which it can stop."""

from runa_core.debug.model import Instruction
from runa_core.debug.programs import Catalog, Program
from runa_core.errors import ErrorCode, ImageError

MAX_INSTRUCTIONS = 10_000
_MAX_OFFSET = 1_000_000
_MAX_TEXT = 100


def disassemble(catalog: Catalog, address: str, offset: int, count: int) -> list[Instruction]:
    if not 0 <= count <= MAX_INSTRUCTIONS or abs(offset) > _MAX_OFFSET:
        limits = f"{MAX_INSTRUCTIONS:,} instructions, within {_MAX_OFFSET:,} of the address"
        raise ImageError(ErrorCode.LIMIT_EXCEEDED, f"ask for at most {limits}")
    program, position = catalog.at_address(address)
    return [_instruction(program, position + offset + at) for at in range(count)]


def _instruction(program: Program, position: int) -> Instruction:
    address = program.address_at(position)
    if not 0 <= position < len(program.instructions):
        return Instruction(address, "")
    site = program.instructions[position]
    text = " ".join(site.function.source.text[site.start : site.end].split())
    text = text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"
    return Instruction(address, f"{site.kind:<9} {text}", site.function.name, program.locate(site))
