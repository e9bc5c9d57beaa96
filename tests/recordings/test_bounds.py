"""A history that is too large for one recording gives its latest turns, in a file that opens."""

import pytest

from runa_core.debug.jobs import finish
from runa_core.recording import reader, recording
from runa_core.recording.making import record
from tests.support.images import COLLECTOR, deliver, image_of, spawn


@pytest.mark.parametrize(
    ("module", "bound"), [(recording, "MAX_UNPACKED_BYTES"), (reader, "MAX_CODE_CHARACTERS")]
)
@pytest.mark.parametrize("of_failure", [False, True])
def test_the_latest_turns_that_fit_are_recorded(monkeypatch, module, bound, of_failure):
    monkeypatch.setattr(module, bound, 10_000)
    image = image_of()
    actor = spawn(image, "collector", name="one")
    for number in range(20):
        image.sources.save("collector", f"{COLLECTOR}// {number:1000}")
        image.code.reload(actor)
        deliver(image, actor, number)
    deliver(image, actor, "boom")
    subject = next(iter(image.failures)).id if of_failure else "one"
    opened = recording.unpack(finish(record(image, subject)))
    assert (len(opened.turns), opened.focus.error) == (5, "panicked: boom")
