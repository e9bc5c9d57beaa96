"""What each diagnostic's code means, for reports. A test holds the manual's tables to this."""

MEANINGS = {
    "unexpected-character": "A character that Rune has no use for.",
    "unexpected-token": "Something other than what the grammar needs here.",
    "unterminated": "A string, template or comment that never ends.",
    "unclosed-delimiter": "A bracket that is never closed.",
    "missing-semicolon": "A statement without its `;`.",
    "reserved-word": "A reserved word, such as `become`, used as a name.",
    "invalid-literal": "A malformed number, character or byte.",
    "invalid-escape": "An unknown or malformed `\\` escape.",
    "number-out-of-range": "A number that does not fit its type.",
    "group-required": "Operators that need parentheses, as in `a < b < c`.",
    "unsupported-syntax": "Rust that Rune lacks, such as `mut` or `&x`.",
    "invalid-format": "A malformed format string.",
    "macro-arguments": "Too few or too many arguments for a macro or its format string.",
    "nesting-too-deep": "Past the limit of nesting.",
    "source-too-large": "Past the limit of size.",
    "too-many-errors": "The parser gave up on the file.",
    "unreadable-file": "A file that is missing, cannot be read, or is not UTF-8.",
    "bad-project-file": "A `runa.toml` that is not valid, or that another user owns.",
    "module-not-found": "`mod name;` with neither `name.rn` nor `name/mod.rn`.",
    "misplaced-module": "`mod name;` inside a function, or naming a file that is already loaded.",
    "misplaced-statement": "A statement at the top of a module's file.",
    "unknown-name": "No variable or item has this name here.",
    "unknown-macro": "No macro has this name.",
    "ambiguous-name": "Two `use ...::*` bring in different items of this name.",
    "private-item": "An item that is not visible from this module.",
    "bad-path": "`crate`, `self`, `super`, `*` or `as` in the wrong place.",
    "import-cycle": "Imports that lead only to each other.",
    "duplicate-item": "Two items or imports of one name in one scope.",
    "duplicate-field": "A field or a key given twice.",
    "wrong-kind": "An item of another kind than is needed, such as a module used as a value.",
    "outer-variable": "A nested `fn` or a constant that uses a variable around it.",
    "moved-variable": "A variable used after a `move` closure or block took it.",
    "misplaced-self": "`self` or `Self` outside an `impl`'s function.",
    "bad-attribute": "An unknown attribute, or `#[test]` in the wrong place.",
    "argument-count": "The wrong number of arguments for a constructor or a method of `ctx`.",
    "unknown-field": "A field that the struct or variant does not have.",
    "missing-field": "A struct literal or pattern that leaves out a field.",
    "bad-assignment": "Assigning to anything but a variable, a field or an index.",
    "await-outside-async": "`.await` or `select` in code that is not `async`.",
    "misplaced-yield": "`yield` outside a function.",
    "misplaced-jump": (
        "`break` or `continue` with no loop for it, or `break` with a value in a `for`."
    ),
    "unknown-label": "No enclosing loop or block has this label.",
    "duplicate-default": "A second `default` in a `select`.",
    "not-constant": "Something that a `const` or a `const fn` cannot do.",
    "constant-cycle": "A constant that depends on itself.",
    "function-too-large": "A function, a constant or a script past the limit of size.",
    "unused-item": "An item that is not `pub`, an entry point or a test, and that nothing uses.",
    "unused-import": "A `use` that nothing needs.",
    "unused-variable": "A variable, other than a parameter, that is never used.",
    "unused-value": "A literal, a constant or a closure as a statement.",
    "unreachable-code": "Code after `return`, `break` or `continue`.",
    "call-will-fail": (
        "The wrong number of arguments for a function or a method, which fails when it runs."
    ),
    "unknown-member": (
        "A method or a field that the value is sure to lack, such as a misspelt field of the state."
    ),
    "pattern-might-panic": (
        "A `let` whose pattern may not match. In a `for` or a parameter, a tuple of names passes."
    ),
    "plain-template": "A template with no `${}`.",
    "needless-parentheses": "`T()` for a tuple struct or variant with no fields.",
    "needless-semicolon": "A `;` after a block or an item.",
    "deprecated": "A native function that is marked deprecated.",
    "not-runnable": (
        "One of the reference's optional modules that Runa does not run. In an actor it is an"
        " error."
    ),
    "handler-shape": (
        "`handle` is not `fn(ctx, msg)`, `shutdown` or `upgrade` is not `fn(ctx)`, or a test "
        "takes more than `image`."
    ),
    "unknown-context-member": "`ctx` or `image` has no such field or method.",
    "not-portable": "A warning: a closure, a future or `ctx` in a message or in state.",
    "unknown-source": (
        "A warning: no source has the literal path given to `spawn`, `spawn_with` or `switch`."
    ),
    "unhandled-message": (
        "A warning: a literal message that no arm of its receiver's `match` takes."
    ),
    "actor-failed": "Only in an editor that has joined an image: an actor failed here.",
}
