"""Feeds `jobs/queue` from Python, with workers that call back into Python.

runa serve --run --host examples/words.py
python examples/feed_jobs.py actor mailbox pfft supervisor
"""

import sys

import runa_ws
from runa_core.ops.sources import WriteSource

# This worker compiles only in an image that has `words`, so the feeder brings it along.
WORKER = """\
pub fn handle(ctx, job) {
    ctx.reply(lib::jobs::Done { id: job.id, result: words::syllables(job.input) });
}
"""


def main(words: list[str]) -> None:
    with runa_ws.connect() as image:
        try:
            image.call(WriteSource("jobs/syllables", WORKER))
        except runa_ws.OpError as refusal:
            if refusal.code != "source_exists":  # an earlier run has brought it
                raise
        queue = image.spawn("jobs/queue")
        image.send(queue, {"op": "start", "source": "jobs/syllables", "workers": 2})
        for word in words:
            # Waiting for each answer keeps a long list from filling the queue's mailbox.
            image.ask(queue, {"op": "submit", "id": word, "input": word})
        results = image.ask(queue, {"op": "results"}, timeout_ms=30_000)
    for word, count in sorted(results["done"].items()):
        print(f"{word}: {count}")
    for word, reason in sorted(results["poisoned"].items()):
        print(f"{word} was set aside: {reason}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1:])
    except runa_ws.OpError as refusal:
        sys.exit(f"error: {refusal.message}")
