/** A stretch of the journal, laid out as a sequence diagram. */
import { REFERENCE } from "../values/reference";
import type { Location, Trace, TracedMessage } from "../wire/protocol";
import { type Lane, Lanes } from "./lanes";

const ANY_REFERENCE = new RegExp(REFERENCE, "g");

export interface Arrow {
  /** The turn that handled the message. A reply has the id of the turn that gave it. */
  readonly id: number;
  /** Indexes of lanes. */
  readonly from: number;
  readonly to: number;
  readonly label: string;
  readonly tooltip: string;
  readonly kind: string;
  readonly outcome: TracedMessage["outcome"];
  readonly failure: string | null;
  readonly sentAt: Location | null;
}

export interface Diagram {
  readonly lanes: readonly Lane[];
  readonly arrows: readonly Arrow[];
  /** Shown above the arrows, or in their place. */
  readonly note: string;
}

export const NOT_CONNECTED: Diagram = {
  lanes: [],
  arrows: [],
  note: "Start debugging, or connect to an image, to see the messages that its actors handle.",
};

export function layOut({ messages, truncated, forgotten }: Trace, places = new Lanes()): Diagram {
  const lanes = places.update(messages);
  const indexes = new Map(lanes.map(({ actor }, index) => [actor ?? null, index]));
  const named = namer(messages);
  const arrows: Arrow[] = [];
  /** An answer is drawn after whatever its handler asked of others on the way. */
  const answers: Arrow[] = [];
  for (const message of messages) {
    const { id, kind, outcome, failure, reply, sent_at: sentAt } = message;
    const waiting = kind === "ask" ? answers.findLastIndex((a) => a.id === message.cause) : -1;
    arrows.push(...answers.splice(waiting + 1).reverse());
    const [from, to] = [indexes.get(message.sender) ?? 0, indexes.get(message.receiver) ?? 0];
    const texts = { label: caption(named(message.preview)), tooltip: named(tooltip(message)) };
    const arrow = { id, from, to, ...texts, kind, outcome, failure, sentAt };
    arrows.push(arrow);
    if (reply !== null) {
      const texts = { label: named(reply), tooltip: named(reply) };
      answers.push({ ...arrow, from: to, to: from, ...texts, kind: "reply", sentAt: null });
    }
  }
  arrows.push(...answers.reverse());
  if (messages.length === 0) return { lanes: [], arrows, note: "No message has been handled yet." };
  return {
    lanes,
    arrows,
    note: truncated || forgotten > 0 ? "Earlier messages are not shown." : "",
  };
}

/** Writes `@name` for each reference to one of these messages' actors that has a name. */
function namer(messages: readonly TracedMessage[]): (text: string) => string {
  const names = new Map<string | null, string>();
  for (const { sender, sender_name, receiver, receiver_name } of messages) {
    if (sender_name !== null) names.set(sender, `@${sender_name}`);
    if (receiver_name !== null) names.set(receiver, `@${receiver_name}`);
  }
  return (text) => text.replace(ANY_REFERENCE, (ref) => names.get(ref) ?? ref);
}

function tooltip({ preview, kind, outcome, failure, sent_at }: TracedMessage): string {
  return [
    preview,
    `${kind} · ${outcome}`,
    failure,
    sent_at && `Click to open ${sent_at.path}.rn:${sent_at.line}, which sent it`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** An arrow has little room, so a label leads with the message's variant or its `op`. */
function caption(preview: string): string {
  const [, op, rest] = /^#\{ op: "([\w-]+)"(?: \}$|, (.*))/.exec(preview) ?? [];
  if (op === undefined) return preview.replace(/^(?:\w+::)+/, "");
  return rest === undefined ? op : `${op} { ${rest}`;
}
