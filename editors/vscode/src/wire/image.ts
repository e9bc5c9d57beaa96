/** An image as one connection sees it. */
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { type Json, type JsonObject, printJson } from "../values/json";
import { fromTagged, toTagged, type Value } from "../values/portable";
import { type Carrier, Connection, isRefusal, type Listener } from "./connection";
import {
  type ActorDetails,
  type ActorSummary,
  type Envelope,
  type ImageInfo,
  MAX_PAGE,
  type Operation,
  type Params,
  type Result,
} from "./protocol";

const MAILBOX_CAPACITY = 64;
const TICK_BUDGET = 32;
const TICK_BATCH_MS = 250;
/** Mail may arrive between the reading of a mailbox and its replacing, which is then done again. */
const MAILBOX_ATTEMPTS = 20;

export interface Mailbox {
  readonly reserved: Value[];
  readonly queued: Value[];
}

export interface Actor extends Mailbox {
  readonly details: ActorDetails;
  readonly state: Value;
  readonly receivedAt: Date;
}

export interface DeadLetter extends Envelope {
  readonly message: Value;
}

/** The operations that the extension needs, with reads shared between views until the next change. */
export class Image {
  /** Names this connection in URIs. It is random because editors outlive the extension. */
  readonly id = randomBytes(4).toString("hex");
  private readonly names = new Map<string, Promise<string | undefined>>();

  static async connect(carrier: Carrier, listener: Listener, folder?: string): Promise<Image> {
    const answers = new Map<string, Promise<unknown>>();
    const connection = await Connection.open(carrier, {
      ...listener,
      onChange(change) {
        answers.clear();
        listener.onChange(change);
      },
    });
    return new Image(connection, answers, folder);
  }

  private constructor(
    private readonly connection: Connection,
    private readonly answers: Map<string, Promise<unknown>>,
    private readonly folder: string | undefined,
  ) {}

  get name(): string {
    return this.connection.carrier.name;
  }

  /** An image that is reached through a debug session has none. */
  get address(): string | undefined {
    return this.connection.carrier.address;
  }

  get isConnected(): boolean {
    return this.connection.isOpen;
  }

  close(): Promise<void> {
    this.forget();
    return this.connection.close();
  }

  /** Makes a request that may change the image, or whose answer must be fresh. */
  call<O extends Operation>(op: O, params: Params<O>): Promise<Result<O>> {
    this.forget();
    return this.connection.request(op, params);
  }

  /** Reads. Until the image changes, every view and document that asks shares one answer. */
  read<O extends Operation>(op: O, params: Params<O>): Promise<Result<O>> {
    return this.remember(op + JSON.stringify(params), () => this.connection.request(op, params));
  }

  /** Makes the next reads go to the image. */
  forget(): void {
    this.answers.clear();
  }

  info(): Promise<ImageInfo> {
    return this.read("describe_image", {});
  }

  /** Where the sources are on disk, if they are files. */
  async sourceFolder(): Promise<string | undefined> {
    if (this.address === undefined) return this.folder;
    const { root } = await this.info();
    return root === null ? undefined : join(root, "source");
  }

  /** An actor keeps its name for life, so each is asked for once. */
  nameOf(ref: string): Promise<string | undefined> {
    const name =
      this.names.get(ref) ??
      this.read("list_actors", { offset: 0, limit: 1, search: ref }).then(
        ({ actors }) => actors[0]?.name ?? undefined,
      );
    this.names.set(ref, name);
    return name;
  }

  async sourcePaths(): Promise<string[]> {
    return (await this.read("list_sources", {})).sources.map(({ path }) => path);
  }

  async allActors(): Promise<ActorSummary[]> {
    const all: ActorSummary[] = [];
    for (;;) {
      const page = await this.read("list_actors", { offset: all.length, limit: MAX_PAGE });
      all.push(...page.actors);
      if (page.actors.length === 0 || all.length >= page.total) return all;
    }
  }

  actor(actor_ref: string): Promise<Actor> {
    return this.remember(`actor ${actor_ref}`, async () => {
      const { result, exact } = await this.connection.requestExact("inspect_actor", { actor_ref });
      const messages = (key: string) => (exact.get(key) as Json[]).map((item) => fromTagged(item));
      const details = Object.fromEntries(
        Object.entries(result).filter(([key]) => !["state", "reserved", "queued"].includes(key)),
      ) as unknown as ActorDetails;
      return {
        details,
        state: fromTagged(exact.get("state") ?? null),
        reserved: messages("reserved"),
        queued: messages("queued"),
        receivedAt: new Date(),
      };
    });
  }

  /** The message that a turn in the journal handled, and the actor's state around it. */
  async turn(id: number): Promise<Record<"message" | "before" | "after", Value>> {
    const { exact } = await this.connection.requestExact("inspect_turn", { id });
    const value = (key: string) => fromTagged(exact.get(key) ?? null);
    return {
      message: value("message"),
      before: value("state_before"),
      after: value("state_after"),
    };
  }

  /** Newest first. */
  async newestDeadLetters(most: number): Promise<DeadLetter[]> {
    const { total } = await this.read("list_dead_letters", { offset: 0, limit: 0 });
    const found: DeadLetter[] = [];
    // A page of large messages ends early.
    for (let offset = Math.max(total - most, 0); offset < total;) {
      const page = { offset, limit: total - offset };
      const { result, exact } = await this.connection.requestExact("list_dead_letters", page);
      const messages = (exact.get("letters") as JsonObject[]).map((each) => each.get("message"));
      for (const [at, envelope] of result.letters.entries()) {
        found.unshift({ ...envelope, message: fromTagged(messages[at] ?? null) });
      }
      offset += result.letters.length || total;
    }
    return found;
  }

  /** The actor as it is now, provided that its state and mailbox may be edited. */
  async editableActor(actor_ref: string): Promise<Actor> {
    this.forget();
    const actor = await this.actor(actor_ref);
    const { editable, read_only, status } = actor.details;
    if (editable) return actor;
    if (read_only) throw new Error(`This actor cannot be edited: ${read_only}.`);
    throw new Error(
      "Only a paused or failed actor with no active invocation can be edited, and this one is " +
        (status === "paused" ? "in the middle of a handler." : `${status}.`),
    );
  }

  async spawn(path: string, state: Value): Promise<string> {
    const params = { path, state: toTagged(state), mailbox: MAILBOX_CAPACITY };
    return (await this.call("spawn_actor", params)).actor_ref;
  }

  /** Saves an edit that began from the state `seen`, unless the state has changed since. */
  async editState(actor_ref: string, seen: Value, state: Value): Promise<void> {
    const now = await this.editableActor(actor_ref);
    refuseNewerState(now, seen);
    const expected_state_id = now.details.state_id;
    await this.call("set_state", { actor_ref, state: toTagged(state), expected_state_id });
  }

  /**
   * Saves an edit that began from the mailbox `seen`. A paused actor still takes mail, and what
   * has come since stays at the end of the queue. A part left out stays as it is.
   */
  async editMailbox(actor_ref: string, seen: Mailbox, edit: Partial<Mailbox>): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const now = await this.editableActor(actor_ref);
      if (edit.queued && !isSame(now.queued.slice(0, seen.queued.length), seen.queued)) {
        throw editConflict("queue");
      }
      if (edit.reserved && !isSame(now.reserved, seen.reserved)) {
        throw editConflict("reserved message");
      }
      const queued = edit.queued?.concat(now.queued.slice(seen.queued.length)) ?? now.queued;
      try {
        await this.call("set_mailbox", {
          actor_ref,
          reserved: (edit.reserved ?? now.reserved).map(toTagged),
          queued: queued.map(toTagged),
          expected_mailbox_id: now.details.mailbox_id,
        });
        return;
      } catch (error) {
        if (!isRefusal(error, "edit_conflict") || attempt === MAILBOX_ATTEMPTS) throw error;
      }
    }
  }

  /**
   * Runs ticks in batches short enough that none can time out, while `proceed` says so.
   * Gives the number that ran.
   */
  async tick(count: number, proceed: (done: number) => boolean = () => true): Promise<number> {
    let done = 0;
    for (let batch = 16; done < count && proceed(done);) {
      const started = performance.now();
      const size = Math.min(batch, count - done);
      await this.call("tick", { count: size, budget: TICK_BUDGET });
      done += size;
      batch = performance.now() - started < TICK_BATCH_MS ? 2 * size : Math.ceil(size / 2);
    }
    return done;
  }

  private remember<T>(key: string, fetch: () => Promise<T>): Promise<T> {
    if (!this.isConnected) return fetch(); // which fails, as a remembered answer would not
    if (!this.answers.has(key)) this.answers.set(key, fetch());
    return this.answers.get(key) as Promise<T>;
  }
}

export function refuseNewerState(now: Actor, seen: Value): void {
  if (!isSame(now.state, seen)) throw editConflict("state");
}

function isSame(a: Value, b: Value): boolean {
  return printJson(toTagged(a)) === printJson(toTagged(b));
}

function editConflict(part: string): Error {
  return new Error(
    `The ${part} has changed in the image since you began to edit it. ` +
      'Copy your edits, then load it afresh; in a document, use "File: Revert File".',
  );
}
