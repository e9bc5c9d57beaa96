"""The codes of everything but syntax errors. Users search for them, so they never change."""

from enum import StrEnum


class Code(StrEnum):
    """The kind of a diagnostic, as users see it in brackets."""

    # Files and modules
    UNREADABLE_FILE = "unreadable-file"
    BAD_PROJECT_FILE = "bad-project-file"
    MODULE_NOT_FOUND = "module-not-found"
    MISPLACED_MODULE = "misplaced-module"
    MISPLACED_STATEMENT = "misplaced-statement"

    # Names
    UNKNOWN_NAME = "unknown-name"
    UNKNOWN_MACRO = "unknown-macro"
    AMBIGUOUS_NAME = "ambiguous-name"
    PRIVATE_ITEM = "private-item"
    BAD_PATH = "bad-path"
    IMPORT_CYCLE = "import-cycle"
    DUPLICATE_ITEM = "duplicate-item"
    DUPLICATE_FIELD = "duplicate-field"
    WRONG_KIND = "wrong-kind"
    OUTER_VARIABLE = "outer-variable"
    MOVED_VARIABLE = "moved-variable"
    MISPLACED_SELF = "misplaced-self"
    BAD_ATTRIBUTE = "bad-attribute"

    # Expressions
    ARGUMENT_COUNT = "argument-count"
    UNKNOWN_FIELD = "unknown-field"
    MISSING_FIELD = "missing-field"
    BAD_ASSIGNMENT = "bad-assignment"
    AWAIT_OUTSIDE_ASYNC = "await-outside-async"
    MISPLACED_YIELD = "misplaced-yield"
    MISPLACED_JUMP = "misplaced-jump"
    UNKNOWN_LABEL = "unknown-label"
    DUPLICATE_DEFAULT = "duplicate-default"
    NOT_CONSTANT = "not-constant"
    CONSTANT_CYCLE = "constant-cycle"
    FUNCTION_TOO_LARGE = "function-too-large"

    # Warnings
    UNUSED_ITEM = "unused-item"
    UNUSED_IMPORT = "unused-import"
    UNUSED_VALUE = "unused-value"
    UNUSED_VARIABLE = "unused-variable"
    UNREACHABLE_CODE = "unreachable-code"
    CALL_WILL_FAIL = "call-will-fail"
    UNKNOWN_MEMBER = "unknown-member"
    PATTERN_MIGHT_PANIC = "pattern-might-panic"
    PLAIN_TEMPLATE = "plain-template"
    NEEDLESS_PARENTHESES = "needless-parentheses"
    NEEDLESS_SEMICOLON = "needless-semicolon"
    DEPRECATED = "deprecated"
    NOT_RUNNABLE = "not-runnable"

    # Actors
    HANDLER_SHAPE = "handler-shape"
    UNKNOWN_CONTEXT_MEMBER = "unknown-context-member"
    UNKNOWN_SOURCE = "unknown-source"
    NOT_PORTABLE = "not-portable"
    UNHANDLED_MESSAGE = "unhandled-message"
    ACTOR_FAILED = "actor-failed"
