"""The programs of `workloads/`, for Pykka. A message is a tuple that starts with its kind."""

from collections import deque
from queue import SimpleQueue
from typing import Any

from pykka import ThreadingActor


class Workload(ThreadingActor):
    """`("begin", size, results)` begins one, and its answer is put in that queue."""

    def __init__(self, **state: Any) -> None:
        super().__init__()
        vars(self).update(state)

    def on_receive(self, message: tuple) -> Any:
        return getattr(self, f"on_{message[0]}")(*message[1:])

    def on_begin(self, size: int, results: SimpleQueue) -> None:
        self.client = results
        self.begin(size)


class PingPong(Workload):
    def begin(self, rounds):
        self.rounds = rounds
        PingPong.start().tell(("ping", rounds, self.actor_ref))

    def on_ping(self, left, sender):
        sender.tell(("pong", left - 1, self.actor_ref))

    def on_pong(self, left, sender):
        if left == 0:
            self.client.put(self.rounds)
        else:
            sender.tell(("ping", left, self.actor_ref))


class Counting(Workload):
    def begin(self, size):
        counter = Counting.start(count=0)
        for _ in range(size):
            counter.tell(("increment",))
        counter.tell(("retrieve", self.actor_ref))

    def on_increment(self):
        self.count += 1

    def on_retrieve(self, sender):
        sender.tell(("total", self.count))

    def on_total(self, total):
        self.client.put(total)


class ForkJoin(Workload):
    def begin(self, size):
        self.sum, self.left = 0, 20
        workers = [ForkJoin.start(sum=0) for _ in range(20)]
        for number in range(size):
            workers[number % 20].tell(("work", number))
        for worker in workers:
            worker.tell(("finish", self.actor_ref))

    def on_work(self, number):
        self.sum += number * number % 7

    def on_finish(self, sender):
        sender.tell(("sum", self.sum))

    def on_sum(self, total):
        self.sum += total
        self.left -= 1
        if self.left == 0:
            self.client.put(self.sum)


class Big(Workload):
    def begin(self, pings):
        self.left = 30
        peers = [Big.start(seed=seed) for seed in range(30)]
        for peer in peers:
            peer.tell(("peers", peers, pings, self.actor_ref))

    def ping_someone(self):
        self.seed = (self.seed * 75 + 74) % 65537
        self.peers[self.seed % 30].tell(("ping", self.actor_ref))

    def on_peers(self, peers, pings, sink):
        self.peers, self.left, self.sink = peers, pings, sink
        self.ping_someone()

    def on_ping(self, sender):
        sender.tell(("pong",))

    def on_pong(self):
        self.left -= 1
        if self.left > 0:
            self.ping_someone()
        else:
            self.sink.tell(("done",))

    def on_done(self):
        self.left -= 1
        if self.left == 0:
            self.client.put(30)


class Chameneos(Workload):
    def begin(self, meetings):
        self.left, self.waiting, self.meetings, self.creatures = meetings, None, 0, 10
        for number in range(10):
            creature = Chameneos.start(colour=number % 3, meetings=-1)
            creature.tell(("met", number % 3, self.actor_ref))

    def on_request(self, colour, sender):
        if self.left == 0:
            sender.tell(("closed", self.actor_ref))
        elif self.waiting:
            (other, others_colour), self.waiting = self.waiting, None
            self.left -= 1
            other.tell(("met", colour, self.actor_ref))
            sender.tell(("met", others_colour, self.actor_ref))
        else:
            self.waiting = sender, colour

    def on_met(self, colour, mall):
        if colour != self.colour:
            self.colour = 3 - colour - self.colour
        self.meetings += 1
        mall.tell(("request", self.colour, self.actor_ref))

    def on_closed(self, mall):
        mall.tell(("count", self.meetings))

    def on_count(self, meetings):
        self.meetings += meetings
        self.creatures -= 1
        if self.creatures == 0:
            self.client.put(self.meetings)


class Banking(Workload):
    def begin(self, transfers):
        self.transfers, self.done = transfers, 0
        accounts = [Banking.start(balance=0) for _ in range(100)]
        for amount in range(transfers):
            source = amount % 50
            to = accounts[source + 1 + amount * 7 % 50]
            accounts[source].tell(("transfer", to, amount, self.actor_ref))

    def on_transfer(self, to, amount, teller):
        self.balance -= amount
        to.ask(("credit", amount), timeout=60)
        teller.tell(("done",))

    def on_credit(self, amount):
        self.balance += amount
        return ("done",)

    def on_done(self):
        self.done += 1
        if self.done == self.transfers:
            self.client.put(self.done)


class BoundedBuffer(Workload):
    def begin(self, producers):
        self.idle = [BoundedBuffer.start() for _ in range(5)]
        self.items, self.waiting, self.consumed, self.wanted = deque(), deque(), 0, producers * 3
        for producer in [BoundedBuffer.start(made=0) for _ in range(producers)]:
            producer.tell(("produce", self.actor_ref))

    def on_produce(self, buffer):
        if self.made < 3:
            self.made += 1
            buffer.tell(("item", self.made, self.actor_ref))

    def on_consume(self, item, buffer):
        buffer.tell(("ready", self.actor_ref))

    def on_item(self, item, producer):
        if self.idle:
            self.idle.pop().tell(("consume", item, self.actor_ref))
            producer.tell(("produce", self.actor_ref))
        elif len(self.items) < 20:
            self.items.append(item)
            producer.tell(("produce", self.actor_ref))
        else:
            self.waiting.append({"producer": producer, "item": item})

    def on_ready(self, consumer):
        self.consumed += 1
        if self.consumed == self.wanted:
            self.client.put(self.consumed)
        elif not self.items:
            self.idle.append(consumer)
        else:
            consumer.tell(("consume", self.items.popleft(), self.actor_ref))
            if self.waiting:
                first = self.waiting.popleft()
                self.items.append(first["item"])
                first["producer"].tell(("produce", self.actor_ref))


class Tree(Workload):
    parent = None

    def begin(self, depth):
        Tree.start().tell(("grow", depth, self.actor_ref))

    def on_grow(self, depth, parent):
        self.parent, self.leaves, self.left = parent, 0, 2
        if depth == 0:
            parent.tell(("leaves", 1))
            self.stop()
        for _ in range(2 if depth else 0):
            Tree.start().tell(("grow", depth - 1, self.actor_ref))

    def on_leaves(self, count):
        if self.parent is None:
            self.client.put(count)
            return
        self.leaves += count
        self.left -= 1
        if self.left == 0:
            self.parent.tell(("leaves", self.leaves))
            self.stop()


class Subscribers(Workload):
    def begin(self, orders):
        self.total, self.left = 0, 20
        subscribers = [Subscribers.start(total=0) for _ in range(20)]
        for number in range(orders):
            lines = [{"item": "tea", "count": 2}, {"item": "cup", "count": 1}]
            order = ("order", number, {"name": "shop", "city": "Oslo"}, lines)
            for subscriber in subscribers:
                subscriber.tell(order)
        for subscriber in subscribers:
            subscriber.tell(("close", self.actor_ref))

    def on_order(self, number, customer, lines):
        self.total += lines[0]["count"]

    def on_close(self, sender):
        sender.tell(("seen", self.total))

    def on_seen(self, total):
        self.total += total
        self.left -= 1
        if self.left == 0:
            self.client.put(self.total)
