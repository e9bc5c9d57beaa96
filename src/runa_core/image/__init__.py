"""The live image: actors, their code and the journal of their turns. Synchronous and deterministic.

Each package uses only those before it: `code`, `turn`, `journal`, `actors`, `schedule`,
`operations`.
"""

from runa_core.image.actors.actor import Actor, Status
from runa_core.image.actors.asks import Ask
from runa_core.image.actors.observers import Observer
from runa_core.image.actors.waits import HostCall
from runa_core.image.code.bundle import Bundle
from runa_core.image.code.compiler import Behavior, Code, Compiler
from runa_core.image.code.hosts import HostFunction, HostModule
from runa_core.image.code.sources import (
    ANY,
    MemoryFiles,
    Revision,
    Source,
    Sources,
    check_path,
    source_id,
)
from runa_core.image.image import Image, actor_compiler
from runa_core.image.journal.dead_letters import DeadLetter
from runa_core.image.journal.events import Event
from runa_core.image.schedule.scheduler import Progress
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import Effect, Message, Spawn, Timer, describe_effect
from runa_core.image.turn.failure import Failure
from runa_core.image.turn.library import actor_library
from runa_core.image.turn.logs import LogEntry, LogLevel
from runa_core.image.turn.replay import Replay
from runa_core.image.turn.turn import Turn

__all__ = [
    "ANY", "Actor", "Ask", "Behavior", "Bundle", "Code", "Compiler", "Context", "DeadLetter",
    "Effect", "Event", "Failure", "HostCall", "HostFunction", "HostModule", "Image", "LogEntry",
    "LogLevel", "MemoryFiles", "Message", "Observer", "Progress", "Replay", "Revision", "Source",
    "Sources", "Spawn", "Status", "Timer", "Turn", "actor_compiler", "actor_library", "check_path",
    "describe_effect", "source_id",
]  # fmt: skip
