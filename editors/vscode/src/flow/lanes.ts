/** Gives each actor in Message Flow a lane that stays where it is. */
import { relativePath, shortRef } from "../values/labels";
import type { TracedMessage } from "../wire/protocol";

/** Up to this many lanes, an actor keeps its lane even when none of its messages is shown. */
const KEPT_LANES = 12;

export interface Lane {
  readonly title: string;
  readonly subtitle: string;
  /** Absent for the lane of clients. */
  readonly actor?: string;
}

/** No lane ever moves. Past a dozen, a new actor takes over the lane of one that is out of sight. */
export class Lanes {
  private readonly lanes: Lane[] = [{ title: "outside", subtitle: "clients" }];

  /** The lanes, with one for the sender and the receiver of each of these messages. */
  update(messages: readonly TracedMessage[]): readonly Lane[] {
    const wanted = lanesOf(messages);
    const vacant: number[] = [];
    for (const [index, lane] of this.lanes.entries()) {
      if (lane.actor === undefined) continue;
      const now = wanted.get(lane.actor);
      if (!now) vacant.push(index);
      else if (now.subtitle) this.lanes[index] = now; // only a receiver's source is known
      wanted.delete(lane.actor);
    }
    for (const lane of wanted.values()) {
      const reused = this.lanes.length < KEPT_LANES ? undefined : vacant.shift();
      this.lanes[reused ?? this.lanes.length] = lane;
    }
    while (this.lanes.length > KEPT_LANES && vacant.pop() === this.lanes.length - 1) {
      this.lanes.pop();
    }
    return [...this.lanes];
  }
}

function lanesOf(messages: readonly TracedMessage[]): Map<string, Lane> {
  const paths = new Map(messages.map((message) => [message.receiver, message.receiver_path]));
  const lanes = new Map<string, Lane>();
  const add = (actor: string, name: string | null) => {
    const path = relativePath(paths.get(actor) ?? "");
    const [title, subtitle] = name === null && path ? [path, shortRef(actor)] : [name, path];
    lanes.set(actor, { actor, title: title ?? shortRef(actor), subtitle });
  };
  for (const { sender, sender_name, receiver, receiver_name } of messages) {
    if (sender !== null && !lanes.has(sender)) add(sender, sender_name);
    add(receiver, receiver_name);
  }
  return lanes;
}
