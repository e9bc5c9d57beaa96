"""A handler for each request. It gives the response's body, or raises to refuse."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from runa_dap import arguments as args
from runa_dap.framing import Json
from runa_dap.reading import read
from runa_dap.requests import breakpoints, code, lifecycle, motion, stack, values
from runa_dap.session import Session
from runa_dap.starting import start

T = TypeVar("T")
Handler = Callable[[Session, T], Awaitable[Json | None]]


def _taking(kind: type[T], handler: Handler[T]) -> Handler[object]:
    return lambda session, given: handler(session, read(kind, given))


HANDLERS: dict[str, Handler[object]] = {
    "initialize": _taking(args.Initialize, lifecycle.initialize),
    "launch": partial(start, args.Launch),
    "attach": partial(start, args.Attach),
    "configurationDone": _taking(args.Nothing, lifecycle.configuration_done),
    "restart": _taking(args.Restart, lifecycle.restart),
    "terminate": _taking(args.Nothing, lifecycle.terminate),
    "terminateThreads": _taking(args.TerminateThreads, lifecycle.terminate_threads),
    "disconnect": _taking(args.Disconnect, lifecycle.disconnect),
    "setBreakpoints": _taking(args.SetBreakpoints, breakpoints.set_line_breakpoints),
    "setFunctionBreakpoints": _taking(
        args.SetFunctionBreakpoints, breakpoints.set_function_breakpoints
    ),
    "setInstructionBreakpoints": _taking(
        args.SetInstructionBreakpoints, breakpoints.set_instruction_breakpoints
    ),
    "setDataBreakpoints": _taking(args.SetDataBreakpoints, breakpoints.set_data_breakpoints),
    "setExceptionBreakpoints": _taking(
        args.SetExceptionBreakpoints, breakpoints.set_exception_breakpoints
    ),
    "breakpointLocations": _taking(args.BreakpointLocations, breakpoints.breakpoint_locations),
    "dataBreakpointInfo": _taking(args.DataBreakpointInfo, breakpoints.data_breakpoint_info),
    "runa/bufferChanged": _taking(args.BufferChanged, breakpoints.buffer_changed),
    "pause": _taking(args.OfThread, motion.pause),
    "continue": _taking(args.Move, partial(motion.move, "continue")),
    "next": _taking(args.Move, partial(motion.move, "over")),
    "stepIn": _taking(args.Move, partial(motion.move, "into")),
    "stepOut": _taking(args.Move, partial(motion.move, "out")),
    "stepBack": _taking(args.Move, partial(motion.move, "back")),
    "reverseContinue": _taking(args.Move, partial(motion.move, "reverse")),
    "restartFrame": _taking(args.OfFrame, motion.restart_frame),
    "stepInTargets": _taking(args.OfFrame, motion.step_in_targets),
    "threads": _taking(args.Nothing, stack.threads),
    "stackTrace": _taking(args.StackTrace, stack.stack_trace),
    "exceptionInfo": _taking(args.OfThread, stack.exception_info),
    "scopes": _taking(args.OfFrame, values.scopes),
    "variables": _taking(args.Variables, values.variables),
    "evaluate": _taking(args.Evaluate, values.evaluate),
    "setVariable": _taking(args.SetVariable, values.set_variable),
    "setExpression": _taking(args.SetExpression, values.set_expression),
    "completions": _taking(args.Completions, values.completions),
    "source": _taking(args.SourceRequest, code.source),
    "loadedSources": _taking(args.Nothing, code.loaded_sources),
    "modules": _taking(args.Modules, code.modules),
    "disassemble": _taking(args.Disassemble, code.disassemble),
}
