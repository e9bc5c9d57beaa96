"""The root of `std`, its macros, printing, and types as values."""

from runa_core.rune.std.arguments import as_text, of_type
from runa_core.rune.vm.errors import Panic
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.functions import callback
from runa_core.rune.vm.intrinsics import write
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.types import BOOL
from runa_core.rune.vm.values import Boxed, Function, RuneType, Str, TypeValue, Value, type_of

_std = Module("std", "Rune's standard library.")
_any = Module("std::any", "Asking a value for its type.")
_fmt = Module("std::fmt", "Turning values into text.")
_hash = Module("std::hash", "Hashing. See `std::ops::hash`.")
_io = Module("std::io", "Printing. What an actor prints goes to its log.")
_macros = Module("std::macros", "Macros that are built into the compiler.")
_builtin = Module("std::macros::builtin", "Macros that tell where they are written.")
_test = Module("std::test", "Assertions and benchmarks.")
MODULES = [_std, _any, _fmt, _hash, _io, _macros, _builtin, _test]

_std.type(BOOL, "`true` or `false`.")
_std.macro("panic", "Fails with a message, which is formatted as by `format!`.")
_std.macro("stringify", "The source text of its argument, as a string.")
_fmt.macro("format", 'Builds a string: `format!("{} is {:?}", name, value)`.')
_io.macro("dbg", "Prints each argument on a line, as `{:?}` shows it.")
_io.macro("print", "Prints text that is formatted as by `format!`.")
_io.macro("println", "Prints a line that is formatted as by `format!`.")
_builtin.macro("file", "The name of the source file.")
_builtin.macro("line", "The number of the source line, counted from 1.")
_test.macro("assert", "Panics unless the condition is true. A formatted message may follow.")
_test.macro("assert_eq", "Panics, showing both values, unless they are equal.")
_test.macro("assert_ne", "Panics, showing both values, if they are equal.")

# Programs can name these, but only Rust code that embeds the reference ever holds one.
_fmt.type(RuneType("std::fmt::Error"), "A failure to format. Runa never makes one.")
_fmt.type(RuneType("std::fmt::Format"), "A value with its format. Runa never makes one.")
_fmt.type(RuneType("std::fmt::Formatter"), "Where formatted text goes. Runa never makes one.")
_hash.type(RuneType("std::hash::Hasher"), "A hash in the making. Runa never makes one.")
_io.type(RuneType("std::io::Error"), "A failure of input or output. Runa never makes one.")
_any.type(RuneType("std::any::Hash"), "The hash of a type. Runa never makes one.")


@_std.function
def panic(message: Value) -> None:
    """Fails with a message. Rune code cannot catch the failure."""
    raise Panic(as_text(message))


@_io.function
def print_(text: Value) -> None:
    """Prints a string as it is."""
    write(as_text(text))


@_io.function
def println(text: Value) -> None:
    """Prints a string and a line break."""
    write(as_text(text) + "\n")


@_io.function
def dbg(*values: Value) -> None:
    """Prints each value on a line, as `{:?}` shows it."""
    for value in values:
        write(debug(value) + "\n")


_type = _any.type(TypeValue.rune_type, "A type, as a value that can be compared with `==`.")


@_type.function
def of_val(value: Value) -> TypeValue:
    """The type of a value."""
    return TypeValue(type_of(value))


@_any.function
def type_name_of_val(value: Value) -> Str:
    """The path of a value's type, such as `::std::i64`."""
    path = type_of(value).path
    return Str("::" + path if path.startswith(("std::", "json::", "rand::", "time::")) else path)


class Bencher(Boxed):
    """What a `#[bench]` function is given. It gathers the functions to time."""

    __slots__ = ("functions",)
    rune_type = RuneType("std::test::Bencher")

    def __init__(self) -> None:
        self.functions: list[Function] = []


@_test.type(Bencher.rune_type, "The argument of a `#[bench]` function.").method
def iter_(bencher: Bencher, function: Value) -> None:
    """Names a function, of no arguments, as the code to time."""
    callback(function, 0)
    bencher.functions.append(of_type(function, Function))
