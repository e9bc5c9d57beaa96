"""Random operations on relaying actors, checked against a ledger of what was sent to whom."""

from collections import defaultdict

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from runa_core.errors import ImageError
from tests.support.images import handler, image_of, mail, operation, send, spawn, state

NAMES = ["a", "b", "c"]
RELAY = handler("""
    ctx.state.seen.push(msg);
    ctx.state.luck = ctx.random(1000);
    if let [next, ..] = msg.route {
        ctx.send(next, #{ id: msg.id, from: ctx.state.name, route: msg.route[1..], poison: false });
    }
    for _ in 0..msg.id % 5 * 10 {}
    if msg.id % 7 == 0 { ctx.sleep(3).await; }
    assert!(!msg.poison);
""")

names = st.sampled_from(NAMES)


class Relays(RuleBasedStateMachine):
    """Two images with one seed get the same operations."""

    def __init__(self):
        super().__init__()
        self.image, self.twin = self.images = [image_of(7, relay=RELAY) for _ in range(2)]
        for name in NAMES:
            self.both(spawn, "relay", {"name": name, "seen": []}, name=name, mailbox=3)
        self.from_client = defaultdict(list)
        self.skipped = defaultdict(list)
        self.count = 0

    def both(self, operation, *arguments, **options):
        """True unless the images refuse."""
        accepted = []
        for image in self.images:
            try:
                operation(image, *arguments, **options)
                accepted.append(True)
            except ImageError:
                accepted.append(False)
        assert accepted[0] == accepted[1]
        return accepted[0]

    @rule(to=names, route=st.lists(names, max_size=4), poison=st.integers(0, 5))
    def send(self, to, route, poison):
        self.count += 1
        message = {"id": self.count, "from": "client", "route": route, "poison": poison == 5}
        has_room = len(mail(self.image.actor(to))) < 3
        assert self.both(send, to, message) == has_room
        if has_room:
            self.from_client[to].append(message)

    @rule(ticks=st.integers(1, 6), budget=st.sampled_from([1, 5, 32, 1000]))
    def tick(self, ticks, budget):
        for _ in range(ticks):
            self.both(lambda image: image.tick(budget))

    @rule(name=names, action=st.sampled_from(["pause", "resume", "resume", "restart", "reload"]))
    def control(self, name, action):
        self.both(lambda image: operation(image, action)(name))

    @rule(name=names)
    def skip(self, name):
        head = mail(self.image.actor(name))[:1]
        if self.both(lambda image: image.control.skip(name)):
            self.skipped[name] += head

    @invariant()
    def each_message_is_handled_or_waiting_once_and_in_order(self):
        seen = {name: state(self.image.actor(name))["seen"] for name in NAMES}
        for to in NAMES:
            sent = {"client": self.from_client[to]}
            for sender in NAMES:
                sent[sender] = [
                    {"id": each["id"], "from": sender, "route": each["route"][1:], "poison": False}
                    for each in seen[sender]
                    if each["route"][:1] == [to]
                ]
            received = seen[to] + mail(self.image.actor(to))
            for sender, messages in sent.items():
                expected = [each for each in messages if each not in self.skipped[to]]
                assert [each for each in received if each["from"] == sender] == expected

    @invariant()
    def a_failed_handler_changes_nothing(self):
        for actor in self.image.actors.values():
            assert not any(each["poison"] for each in state(actor)["seen"])
            assert actor.room >= 0 or actor in self.image.parts.post.overflow
            if actor.failure:
                assert actor.state is actor.failure.turn.state
                assert actor.reserved is actor.failure.turn.message

    @invariant()
    def the_same_seed_gives_the_same_run(self):
        assert self.image.events.since(0) == self.twin.events.since(0)
        assert [a.state for a in self.image.actors.values()] == [
            a.state for a in self.twin.actors.values()
        ]

    def teardown(self):
        """Nothing is stuck: once failures are skipped, every mailbox drains."""
        for _ in range(100):
            for name in NAMES:
                if self.image.actor(name).failure:
                    self.skip(name)
                self.control(name, "resume")
            self.both(lambda image: image.advance(100))
            if not any(map(mail, self.image.actors.values())):
                break
        assert not any(map(mail, self.image.actors.values()))
        self.each_message_is_handled_or_waiting_once_and_in_order()


TestRelays = Relays.TestCase
TestRelays.settings = settings(
    derandomize=True, max_examples=40, stateful_step_count=60, deadline=None
)
