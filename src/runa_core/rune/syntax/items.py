"""Blocks, statements and items."""

from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.control import BLOCK_LIKE, ENDS_A_SEQUENCE
from runa_core.rune.syntax.docs import inner_docs, outer_docs
from runa_core.rune.syntax.errors import ErrorCode
from runa_core.rune.syntax.lexer import ITEM_KEYWORDS, MAY_START_AN_ITEM
from runa_core.rune.syntax.macros import MacroParser

_RESTRICTIONS: dict[str, n.Visibility] = {"crate": "crate", "super": "super", "self": "self"}

_Header = tuple[str, list[n.Attribute], n.Visibility]
"""The fields that all items share."""


class ItemParser(MacroParser):
    def file(self) -> n.File:
        docs = inner_docs(self.tokens, 0)
        attributes = self._inner_attributes()
        statements, tail = self._statements(("EOF",))
        return n.File(0, len(self.tokens.text), docs, attributes, statements, tail)

    # Statements

    def block(self) -> n.Block:
        start = self.starts[self.pos]
        if not self.expect("{"):
            return n.Block(self.last_end(), self.last_end(), None, [], None)
        statements, tail = self._statements(ENDS_A_SEQUENCE)
        self.expect("}")
        return n.Block(start, self.ends[self.pos - 1], None, statements, tail)

    def _statements(
        self, closers: frozenset[str] | tuple[str]
    ) -> tuple[list[n.Stmt], n.Expr | None]:
        kinds = self.kinds
        statements: list[n.Stmt] = []
        while (kind := kinds[self.pos]) not in closers:
            before = self.pos
            if kind == "let":
                statements.append(self._let())
            elif kind in MAY_START_AN_ITEM and self._at_item():
                if item := self._item():
                    statements.append(item)
            else:
                value = self.leading_expression()
                if self.pos == before:
                    self._skip_stray_token()
                elif kinds[self.pos] in closers:
                    return statements, value
                else:
                    statements.append(self._expression_statement(value))
        return statements, None

    def _skip_stray_token(self) -> None:
        self.pos += 1
        self.confused_at = self.pos

    def _expression_statement(self, value: n.Expr) -> n.ExprStmt:
        if self.eat(";"):
            return n.ExprStmt(value.start, self.ends[self.pos - 1], value, True)
        braced_macro = type(value) is n.MacroCall and self.kinds[self.pos - 1] == "}"
        if type(value) not in BLOCK_LIKE and not braced_macro:
            self._semicolon()
        return n.ExprStmt(value.start, value.end, value, False)

    def _semicolon(self) -> None:
        if self.eat(";"):
            return
        pos = self.pos
        at_line_end = self.on_new_line() or self.kinds[pos] in ("}", "EOF")
        after_error = self.kinds[pos - 1] == "INVALID" or not self.texts[pos - 1]
        if at_line_end and pos != self.confused_at and not after_error:
            message = "expected `;` after this"
            self.report(ErrorCode.MISSING_SEMICOLON, message, self.starts[pos - 1], self.last_end())
        elif not at_line_end:
            self.expected("`;`")
            self.skip_line(";", "let", "{", *ITEM_KEYWORDS)
            self.eat(";")

    def _let(self) -> n.Let:
        start = self.starts[self.pos]
        self.pos += 1
        pattern = self.parameter()
        if not self.expect("="):
            value: n.Expr = n.ErrorExpr(self.last_end(), self.last_end())
        elif self.kinds[self.pos] == "let" and self.on_new_line():
            value = self.missing_expression()
        else:
            value = self.expression()
        self._semicolon()
        return n.Let(start, self.ends[self.pos - 1], pattern, value)

    # Items

    def _at_item(self) -> bool:
        kind, following = self.kinds[self.pos], self.kinds[self.pos + 1]
        if kind == "#":
            return following in ("[", "!") and not self.at_builtin_format()
        if kind == "async":
            return following == "fn"
        return following != "{" if kind == "const" else kind in ITEM_KEYWORDS

    def _item(self) -> n.Item | None:
        """It takes at least one token if `_at_item`."""
        self.enter()
        first = self.pos
        attributes = self._attributes()
        docs = outer_docs(self.tokens, first, self.pos)
        after_attributes = self.pos
        visibility = self._visibility()
        item = self._item_body(self.starts[first], (docs, attributes, visibility))
        if item is None:
            if attributes and self.pos == after_attributes:
                self.unsupported("only an item can have an attribute", first)
            else:
                self.expected("an item")
        elif isinstance(item, n.Impl) and visibility != "private":
            message = "an `impl` has no visibility; put `pub` on its functions"
            self.report(ErrorCode.UNSUPPORTED_SYNTAX, message, item.start, item.path.end)
        elif self.kinds[self.pos - 1] == "}":
            self.eat(";")
        self.depth -= 1
        return item

    def _item_body(self, start: int, header: _Header) -> n.Item | None:
        kind = self.kinds[self.pos]
        if kind in ("fn", "async") or (
            kind == "const" and self.kinds[self.pos + 1] in ("fn", "async")
        ):
            return self._function(start, header)
        if kind == "pub" or (kind not in ITEM_KEYWORDS and kind != "const"):
            return None
        self.pos += 1
        if kind == "use":
            tree = self._use_tree()
            self._semicolon()
            return n.Use(start, self.last_end(), *header, tree)
        if kind == "impl":
            path = self.path()
            functions = self._functions()
            return n.Impl(start, self.last_end(), *header, path, functions)
        name = self.name()
        if kind == "struct":
            shape, members = self._members()
            if shape != "named":
                self._semicolon()
            return n.Struct(start, self.last_end(), *header, name, shape, members)
        if kind == "enum":
            variants = self.separated("}", self._variant) if self.expect("{") else []
            return n.Enum(start, self.last_end(), *header, name, variants)
        if kind == "mod":
            return self._module(start, header, name)
        if self.kinds[self.pos] == ":":
            self.skip_type("=")
        value = self.expression() if self.expect("=") else self.missing_expression()
        self._semicolon()
        return n.Const(start, self.last_end(), *header, name, value)

    def _attributes(self) -> list[n.Attribute]:
        attributes: list[n.Attribute] = []
        while self.kinds[self.pos] == "#":
            first = self.pos
            attribute = self._attribute()
            if self.kinds[first + 1] == "!":
                self.unsupported("`#![..]` belongs at the start of a file or a module", first)
            attributes.append(attribute)
        return attributes

    def _inner_attributes(self) -> list[n.Attribute]:
        attributes: list[n.Attribute] = []
        while self.kinds[self.pos] == "#" and self.kinds[self.pos + 1] == "!":
            attributes.append(self._attribute())
        return attributes

    def _attribute(self) -> n.Attribute:
        start = self.starts[self.pos]
        self.pos += 1
        self.eat("!")
        if not self.expect("["):
            return n.Attribute(start, self.last_end(), "", "")
        path = self.path()
        while self.kinds[self.pos] not in ("]", ")", *ENDS_A_SEQUENCE, *ITEM_KEYWORDS):
            self.skip_tree()
        arguments = self.tokens.text[path.end : self.last_end()].strip()
        self.expect("]")
        name = "::".join(segment.text for segment in path.segments)
        return n.Attribute(start, self.last_end(), name, arguments)

    def _visibility(self) -> n.Visibility:
        first = self.pos
        if not self.eat("pub"):
            return "private"
        if self.kinds[self.pos] != "(":
            return "pub"
        restriction = _RESTRICTIONS.get(self.kinds[self.pos + 1])
        if restriction:
            self.pos += 2
            self.expect(")")
        else:
            self.skip_tree()
            self.unsupported("write `pub`, `pub(crate)`, `pub(super)` or `pub(self)`", first)
        return restriction or "pub"

    def _function(self, start: int, header: _Header) -> n.Fn:
        is_const, is_async = self.eat("const"), self.eat("async")
        self.expect("fn")
        name = self.name()
        params = self.separated(")", self.parameter) if self.expect("(") else []
        if self.kinds[self.pos] == "->":
            self.skip_type("{")
        elif self.kinds[self.pos] != "{":
            self.expected("`{`")
            self.skip_line("{")
        body = self.block()
        return n.Fn(start, body.end, *header, is_const, is_async, name, params, body)

    def _members(self) -> tuple[n.Shape, list[n.FieldDecl]]:
        if self.eat("{"):
            return "named", self.separated("}", self._field)
        if self.eat("("):
            return "tuple", self.separated(")", self._field)
        return "unit", []

    def _member_docs(self) -> str:
        """The documentation of a field or a variant, which may have nothing else before it."""
        first = self.pos
        if self._attributes():
            self.unsupported("only an item can have an attribute", first)
        before_visibility = self.pos
        if self._visibility() != "private":
            self.unsupported("fields and variants are always public", before_visibility)
        return outer_docs(self.tokens, first, first)

    def _field(self) -> n.FieldDecl:
        docs = self._member_docs()
        name = self.name("a field")
        if self.kinds[self.pos] == ":":
            self.skip_type(",")
        return n.FieldDecl(name.start, name.end, docs, name)

    def _variant(self) -> n.Variant:
        docs = self._member_docs()
        name = self.name("a variant")
        shape, members = self._members()
        return n.Variant(name.start, self.last_end(), docs, name, shape, members)

    def _functions(self) -> list[n.Fn]:
        functions: list[n.Fn] = []
        for item in self._items() if self.expect("{") else []:
            if isinstance(item, n.Fn):
                functions.append(item)
            else:
                message = "an `impl` can hold only functions"
                self.report(ErrorCode.UNSUPPORTED_SYNTAX, message, item.start, item.end)
        return functions

    def _module(self, start: int, header: _Header, name: n.Name) -> n.Mod:
        if not self.eat("{"):
            self._semicolon()
            return n.Mod(start, self.last_end(), *header, name, None)
        outer, attributes, visibility = header
        docs = "\n".join(filter(None, (outer, inner_docs(self.tokens, self.pos))))
        self._inner_attributes()
        items = self._items()
        return n.Mod(start, self.last_end(), docs, attributes, visibility, name, items)

    def _items(self) -> list[n.Item]:
        """The rest of an `impl` or a `mod`, after its `{`."""
        items: list[n.Item] = []
        while self.kinds[self.pos] not in ENDS_A_SEQUENCE:
            if not self._at_item():
                self.expected("an item")
                self.skip_tree()
                self.skip_line(*ITEM_KEYWORDS)
            elif item := self._item():
                items.append(item)
        self.expect("}")
        return items

    def _use_tree(self) -> n.UseTree:
        self.enter()
        start = self.starts[self.pos]
        is_global = self.eat("::")
        segments: list[n.Name] = []
        is_wildcard, group, alias = False, None, None
        while True:
            if self.eat("*"):
                is_wildcard = True
            elif self.eat("{"):
                group = self.separated("}", self._use_tree)
            else:
                segments.append(self.segment())
                if self.eat("::"):
                    continue
                alias = self.name() if self.eat("as") else None
            break
        self.depth -= 1
        start = min(start, segments[0].start) if segments else start
        return n.UseTree(start, self.last_end(), is_global, segments, is_wildcard, group, alias)
