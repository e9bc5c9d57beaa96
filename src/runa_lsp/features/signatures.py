"""Signature help. It goes by tokens, since the call is seldom complete."""

from lsprotocol import types

from runa_lsp import describe
from runa_lsp.features.hover import MAX_CANDIDATES
from runa_lsp.occurrences import Symbol
from runa_lsp.view import View


def signature_help(view: View, offset: int) -> types.SignatureHelp | None:
    kinds = view.tokens.kinds
    depth = commas = 0
    for index in range(view.token_before(offset), 0, -1):
        kind = kinds[index]
        if kind in (")", "]", "}"):
            depth += 1
        elif depth:
            depth -= kind in ("(", "[", "{")
        elif kind == "(" and kinds[index - 1] in ("NAME", "Self"):
            return _help(view, view.tokens.starts[index - 1], commas)
        elif kind == "(" and kinds[index - 2 : index] == ["NAME", "!"]:
            return _help(view, view.tokens.starts[index - 2], commas)
        elif kind in ("(", "[", "{"):
            commas = 0
        elif kind == ",":
            commas += 1
        elif kind in (";", "fn"):
            break
    return None


def _help(view: View, callee: int, argument: int) -> types.SignatureHelp | None:
    found = view.occurrence_at(callee)
    if found is None or found.role == "declaration":
        return None
    signatures = [
        _signature(symbol, names[found.member == "method" :], argument)
        for symbol in found.symbols[:MAX_CANDIDATES]
        if (names := describe.parameters(symbol)) is not None
    ]
    return types.SignatureHelp(signatures, 0, argument) if signatures else None


def _signature(symbol: Symbol, names: list[str], active: int) -> types.SignatureInformation:
    label = describe.signature(symbol).partition("(")[0] + "("
    parameters: list[types.ParameterInformation] = []
    for name in names:
        label += ", " if parameters else ""
        start = _utf16_length(label)
        label += name
        parameters.append(types.ParameterInformation((start, _utf16_length(label))))
    docs = describe.documentation(symbol)
    # Left out, the active parameter would be sent as null, which means that none is.
    return types.SignatureInformation(
        f"{label})", describe.markdown(docs) if docs else None, parameters, active
    )


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
