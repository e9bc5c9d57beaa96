"""What a client has said that it can show, and the answers cut down to that."""

import re
from typing import Any, TypeVar

from lsprotocol import types as t

_Symbol = TypeVar("_Symbol", t.DocumentSymbol, t.SymbolInformation)

_FENCE = re.compile(r"^`{3,}(?:rune)?(?:\n|\Z)", re.MULTILINE)
# A client that lists no kinds knows those of the protocol's first version, which lacks these.
_OLDER_COMPLETION_KINDS = {
    t.CompletionItemKind.Struct: t.CompletionItemKind.Class,
    t.CompletionItemKind.EnumMember: t.CompletionItemKind.Value,
    t.CompletionItemKind.Constant: t.CompletionItemKind.Value,
}
_OLDER_SYMBOL_KINDS = {
    t.SymbolKind.Struct: t.SymbolKind.Class,
    t.SymbolKind.Object: t.SymbolKind.Namespace,
    t.SymbolKind.EnumMember: t.SymbolKind.Constant,
}


class Abilities:
    """Features answer as for the ablest client. Each method here changes an answer in place."""

    def __init__(self) -> None:
        self.declared = t.ClientCapabilities()

    def get(self, capability: str) -> Any:
        """The value at a dotted path in the client's capabilities; None if it gave none."""
        found: object = self.declared
        for name in capability.split("."):
            found = getattr(found, name, None)
        return found

    def hover(self, hover: t.Hover | None) -> t.Hover | None:
        if hover is not None:
            self._fit_markup(hover.contents, "text_document.hover.content_format")
        return hover

    def completions(self, items: list[t.CompletionItem]) -> list[t.CompletionItem]:
        knows_kinds = self.get("text_document.completion.completion_item_kind.value_set")
        for item in items:
            formats = "text_document.completion.completion_item.documentation_format"
            self._fit_markup(item.documentation, formats)
            if not knows_kinds and item.kind in _OLDER_COMPLETION_KINDS:
                item.kind = _OLDER_COMPLETION_KINDS[t.CompletionItemKind(item.kind)]
        return items

    def signatures(self, help: t.SignatureHelp | None) -> t.SignatureHelp | None:
        about = "text_document.signature_help.signature_information"
        for signature in help.signatures if help else ():
            self._fit_markup(signature.documentation, f"{about}.documentation_format")
            label = signature.label.encode("utf-16-le", "surrogatepass")
            takes_offsets = self.get(f"{about}.parameter_information.label_offset_support")
            for parameter in () if takes_offsets else signature.parameters or ():
                start, end = (2 * int(offset) for offset in parameter.label)
                parameter.label = label[start:end].decode("utf-16-le", "surrogatepass")
        return help

    def symbols(self, symbols: list[_Symbol], capability: str) -> list[_Symbol]:
        for symbol in () if self.get(f"{capability}.symbol_kind.value_set") else symbols:
            symbol.kind = _OLDER_SYMBOL_KINDS.get(t.SymbolKind(symbol.kind), symbol.kind)
            self.symbols(getattr(symbol, "children", None) or [], capability)
        return symbols

    def diagnostic(self, found: t.Diagnostic) -> t.Diagnostic:
        def get(capability: str) -> Any:
            ways = ("publish_diagnostics", "diagnostic")
            return next(
                filter(None, (self.get(f"text_document.{w}.{capability}") for w in ways)), ()
            )

        found.tags = [
            tag for tag in found.tags or () if tag in get("tag_support.value_set")
        ] or None
        if not get("related_information"):
            found.related_information = None
        return found

    def actions(self, actions: list[t.CodeAction]) -> list[t.CodeAction | t.Command]:
        """A client that knows no action but a command gets only those that are one."""
        if not self.get("text_document.code_action.code_action_literal_support"):
            return [action.command for action in actions if action.command]
        for action in actions:
            for found in action.diagnostics or ():
                self.diagnostic(found)
            if not self.get("text_document.code_action.is_preferred_support"):
                action.is_preferred = None
        return [*actions]

    def _fit_markup(self, content: object, capability: str) -> None:
        takes_markdown = t.MarkupKind.Markdown in (self.get(capability) or ())
        if isinstance(content, t.MarkupContent) and not takes_markdown:
            content.kind, content.value = t.MarkupKind.PlainText, _FENCE.sub("", content.value)
