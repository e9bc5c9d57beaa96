"""Operators, calls and the literals that hold expressions.

`braces` is False in the head of an `if`, `while`, `for` or `match`, where a `{` after a path opens
the body instead of a struct literal.
"""

from runa_core.rune.syntax import literals
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.cursor import Cursor
from runa_core.rune.syntax.errors import MAX_NESTING, SyntaxCode, quoted
from runa_core.rune.syntax.patterns import (
    LITERALS,
    PATH_STARTS,
    parse_generics,
    parse_key,
    parse_literal,
    parse_path,
    variable,
)

_ASSIGNMENT, _RANGE, _COMPARISON, _TYPE_OPERATOR = 1, 2, 5, 12
_LEVELS = (
    "+= -= *= /= %= &= |= ^= <<= >>=",
    ".. ..=",
    "||",
    "&&",
    "== != < <= > >=",
    "|",
    "^",
    "&",
    "<< >>",
    "+ -",
    "* / %",
    "is as",
)
PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}
_UNCHAINABLE = (_ASSIGNMENT, _COMPARISON, _TYPE_OPERATOR)

# As in the reference, `=` binds to the operand on its left like a call does.
_POSTFIX = frozenset((".", "(", "[", "?", "="))
_CONTINUES_A_NAME = frozenset(("::", "!", "{"))
_PREFIX = frozenset(("-", "!", "&", "&&", "*"))
_BUILTIN_FORMAT = ["#", "[", "builtin", "]", "format", "!", "("]
CONTROL_STARTS = frozenset(
    (
        *("{", "if", "match", "select", "while", "loop", "for", "LABEL", "let", "const"),
        *("async", "move", "|", "||", "break", "continue", "return", "yield"),
    )
)
_EXPRESSION_STARTS = (
    PATH_STARTS | LITERALS | CONTROL_STARTS | {"-", "!", "(", "[", "#", "OPEN", "..", "..="}
)


def parse_expression(p: Cursor, braces: bool = True) -> n.Expr:
    left = parse_operand(p, braces)
    if p.kinds[p.pos] in PRECEDENCE:
        return parse_operators(p, left, _ASSIGNMENT, braces)
    return left


def parse_optional_expression(p: Cursor, braces: bool) -> n.Expr | None:
    kind = p.kinds[p.pos]
    if kind in _EXPRESSION_STARTS and (braces or kind != "{"):
        return parse_expression(p, braces)
    return None


def parse_operators(p: Cursor, left: n.Expr, weakest: int, braces: bool) -> n.Expr:
    kinds = p.kinds
    while (level := PRECEDENCE.get(op := kinds[p.pos], 0)) >= weakest:
        if level == _RANGE:
            left = _range(p, left, braces)
            continue
        p.pos += 1
        if level == _TYPE_OPERATOR:
            op = "is not" if op == "is" and p.eat("not") else op
            path = parse_path(p)
            left = n.TypeOp(left.start, path.end, left, op, path)
        else:
            right = parse_operand(p, braces)
            if PRECEDENCE.get(kinds[p.pos], 0) > level:
                right = parse_operators(p, right, level + 1, braces)
            if level == _ASSIGNMENT:
                left = n.Assign(left.start, right.end, left, op[:-1], right)
            else:
                left = n.Binary(left.start, right.end, left, op, right)
        if level in _UNCHAINABLE and PRECEDENCE.get(kinds[p.pos]) == level:
            message = f"`{op}` and `{kinds[p.pos]}` cannot be chained; add parentheses"
            p.report(SyntaxCode.GROUP_REQUIRED, message, left.start, left.end)
    return left


def _range(p: Cursor, low: n.Expr | None, braces: bool) -> n.Range:
    p.enter()
    start = low.start if low else p.starts[p.pos]
    inclusive = p.kinds[p.pos] == "..="
    p.pos += 1
    high = parse_optional_expression(p, braces)
    if inclusive and high is None:
        p.expected("the end of the range")
    p.depth -= 1
    return n.Range(start, p.last_end(), low, inclusive, high)


def parse_operand(p: Cursor, braces: bool) -> n.Expr:
    pos = p.pos
    kinds = p.kinds
    kind = kinds[pos]
    value: n.Expr
    if kind == "NAME" and kinds[pos + 1] not in _CONTINUES_A_NAME:
        start, end = p.starts[pos], p.ends[pos]
        value = n.Path(start, end, False, [n.Name(start, end, p.texts[pos])], [])
        p.pos = pos + 1
    elif kind in LITERALS:
        value = parse_literal(p)
    else:
        value = parse_primary(p, braces)
    return parse_postfix(p, value, braces) if kinds[p.pos] in _POSTFIX else value


def parse_primary(p: Cursor, braces: bool) -> n.Expr:
    p.depth += 1
    if p.depth > MAX_NESTING:
        raise p.too_deep()
    kind, start = p.kinds[p.pos], p.starts[p.pos]
    value: n.Expr
    if kind in CONTROL_STARTS:
        value = p.grammar.control(p, braces)
    elif kind in PATH_STARTS:
        value = path = parse_path(p)
        if p.kinds[p.pos] == "!":
            value = p.grammar.macro_call(p, path)
        elif braces and p.kinds[p.pos] == "{":
            value = _object(p, start, path)
    elif kind == "(":
        value = _parenthesized(p, start)
    elif kind == "[":
        p.pos += 1
        items = p.separated("]", parse_expression)
        value = n.VecExpr(start, p.last_end(), items)
    elif kind == "#":
        value = _after_hash(p, start, braces)
    elif kind in _PREFIX:
        value = _prefixed(p, kind, start, braces)
    elif kind == "OPEN":
        value = _template(p, start)
    elif kind in ("..", "..="):
        value = _range(p, None, braces)
    else:
        value = missing_expression(p)
    p.depth -= 1
    return value


def missing_expression(p: Cursor) -> n.ErrorExpr:
    p.expected("an expression")
    start = p.starts[p.pos - 1] if p.eat("INVALID") else p.last_end()
    return n.ErrorExpr(start, p.last_end())


def parse_postfix(p: Cursor, value: n.Expr, braces: bool) -> n.Expr:
    kinds = p.kinds
    p.enter()
    while (kind := kinds[p.pos]) in _POSTFIX:
        if kind in ("(", "[") and type(value) in (n.While, n.For):
            break
        p.pos += 1
        if kind == ".":
            value = _member(p, value)
        elif kind == "(":
            args = p.separated(")", parse_expression)
            value = n.Call(value.start, p.ends[p.pos - 1], value, args)
        elif kind == "=":
            right = parse_expression(p, braces)
            value = n.Assign(value.start, right.end, value, None, right)
        elif kind == "[":
            index = parse_expression(p)
            p.expect("]")
            value = n.Index(value.start, p.last_end(), value, index)
        else:
            value = n.Try(value.start, p.last_end(), value)
    p.depth -= 1
    return value


def _member(p: Cursor, target: n.Expr) -> n.Expr:
    if p.kinds[p.pos] == "NUMBER":
        return _tuple_fields(p, target)
    if p.eat("await"):
        return n.Await(target.start, p.last_end(), target)
    name = p.name("a field or a method")
    generics: list[n.Path] = []
    if p.kinds[p.pos] == "::" and p.kinds[p.pos + 1] == "<":
        p.pos += 1
        generics = parse_generics(p)
        if p.kinds[p.pos] != "(":
            p.expected("`(`")
    if not p.eat("("):
        return n.Field(target.start, p.last_end(), target, name)
    args = p.separated(")", parse_expression)
    return n.MethodCall(target.start, p.ends[p.pos - 1], target, name, generics, args)


def _tuple_fields(p: Cursor, target: n.Expr) -> n.Expr:
    """`.0`, or `.0.1`, whose indexes arrive as one number."""
    end = p.starts[p.pos] - 1
    indexes = p.texts[p.pos].split(".")
    p.pos += 1
    for digits in indexes:
        end += 1 + len(digits)
        if digits.isascii() and digits.isdigit() and len(digits) < 10:
            target = n.TupleField(target.start, end, target, int(digits))
        else:
            message = f"expected a field, a method or a tuple index, found {quoted(digits)}"
            p.report(SyntaxCode.INVALID_LITERAL, message, end - max(len(digits), 1), end)
            target = n.Field(target.start, end, target, n.Name(end, end, ""))
    return target


def _prefixed(p: Cursor, op: str, start: int, braces: bool) -> n.Expr:
    pos = p.pos
    if op == "-" and p.kinds[pos + 1] == "NUMBER" and p.kinds[pos + 2] not in _POSTFIX:
        return parse_literal(p)
    p.pos += 1
    if op in ("-", "!"):
        operand = parse_operand(p, braces)
        return n.Unary(start, operand.end, op, operand)
    p.eat("mut")
    p.unsupported(f"Rune has no references, so leave out this `{op}`", pos)
    return parse_operand(p, braces)


def _parenthesized(p: Cursor, start: int) -> n.Expr:
    p.pos += 1
    items = p.separated(")", parse_expression)
    if len(items) == 1 and p.kinds[p.pos - 2] != ",":
        return n.Group(start, p.last_end(), items[0])
    return n.TupleExpr(start, p.last_end(), items)


def at_builtin_format(p: Cursor) -> bool:
    return p.texts[p.pos : p.pos + len(_BUILTIN_FORMAT)] == _BUILTIN_FORMAT


def _after_hash(p: Cursor, start: int, braces: bool) -> n.Expr:
    if at_builtin_format(p):
        p.pos += _BUILTIN_FORMAT.index("format")
        return p.grammar.builtin_format(p, start)
    first = p.pos
    p.pos += 1
    if p.kinds[p.pos] == "{":
        return _object(p, start, None)
    if p.kinds[p.pos] != "[":
        p.expected("`{`")
        return n.ErrorExpr(start, p.last_end())
    p.skip_tree()
    p.unsupported("only an item can have an attribute", first)
    return parse_operand(p, braces)


def _object(p: Cursor, start: int, path: n.Path | None) -> n.ObjectExpr:
    p.pos += 1
    entries = p.separated("}", _field_init)
    return n.ObjectExpr(start, p.last_end(), path, entries)


def _field_init(p: Cursor) -> n.FieldInit:
    key = parse_key(p)
    if not p.eat(":"):
        return n.FieldInit(key.start, key.end, key, variable(key), True)
    value = parse_expression(p)
    return n.FieldInit(key.start, value.end, key, value, False)


def _template(p: Cursor, start: int) -> n.Template:
    p.pos += 1
    parts: list[str | n.Expr] = []
    while p.kinds[p.pos] in ("TEXT", "EXPAND"):
        pos = p.pos
        if p.eat("TEXT"):
            raw, offset = p.texts[pos], p.starts[pos]
            parts.append(literals.unescape(raw, offset, "template", p.report))
            continue
        p.pos += 1
        parts.append(parse_expression(p))
        if not p.eat("EXPANDED"):
            p.expected("`}`")
            _leave_expansion(p, pos)
    p.eat("CLOSE")
    return n.Template(start, p.last_end(), parts)


def _leave_expansion(p: Cursor, opener: int) -> None:
    """Go past the `}` of the `${` at `opener`. The lexer always supplies one."""
    pos, depth = opener + 1, 1
    while depth:
        depth += (p.kinds[pos] == "EXPAND") - (p.kinds[pos] == "EXPANDED")
        pos += 1
    p.pos = max(p.pos, pos)
