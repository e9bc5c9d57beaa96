/** Requests and their answers, over one carrier. It never retries: once broken, it stays closed. */
import { type Json, type JsonObject, parseJson, printJson } from "../values/json";
import {
  type Change,
  MAX_REQUEST_BYTES,
  type Operation,
  type Params,
  type Result,
  VERSION,
} from "./protocol";

/** The image said no. The connection is still good. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown, code: string): error is Refusal {
  return error instanceof Refusal && error.code === code;
}

/** The connection broke under a request. `onLost` has heard the same. */
export class ConnectionLost extends Error {}

export interface Listener {
  onChange(change: Change): void;
  /** Not called for `close()`. */
  onLost(error: ConnectionLost): void;
}

/** What takes frames to an image and back: a WebSocket, or a debug session. */
export interface Carrier {
  /** What messages to the user call the other end. */
  readonly name: string;
  readonly address?: string;
  /** How long an answer may take. A debug session sets no limit, since the user can stop it. */
  readonly patienceMs?: number;
  open(receiver: Receiver): Promise<void>;
  send(frame: string): void;
  close(): Promise<void>;
  abort(): void;
}

export interface Receiver {
  receive(frame: string): void;
  lose(reason: string): void;
}

interface Frame {
  version?: unknown;
  id?: unknown;
  result?: unknown;
  error?: { code?: unknown; message?: unknown } | null;
  notification?: unknown;
  params?: Partial<Change> | null;
}

interface Answer {
  readonly result: unknown;
  readonly text: string;
}

interface Pending {
  readonly resolve: (answer: Answer) => void;
  readonly reject: (error: Error) => void;
  readonly timer: NodeJS.Timeout | undefined;
}

/** Matches answers to requests, and ends at the first frame that breaks the protocol. */
export class Connection {
  private readonly pending = new Map<unknown, Pending>();
  private lastId = 0;
  private ended = false;

  static async open(carrier: Carrier, listener: Listener): Promise<Connection> {
    const connection = new Connection(carrier, listener);
    await carrier.open({
      receive(frame) {
        const fault = connection.receive(frame);
        if (fault) connection.lose(fault);
      },
      lose: (reason) => connection.lose(reason),
    });
    return connection;
  }

  private constructor(
    readonly carrier: Carrier,
    private readonly listener: Listener,
  ) {}

  get isOpen(): boolean {
    return !this.ended;
  }

  async request<O extends Operation>(op: O, params: Params<O>): Promise<Result<O>> {
    return (await this.exchange(op, params)).result as Result<O>;
  }

  /** Also gives the result with its keys in their order, which records need. */
  async requestExact<O extends Operation>(op: O, params: Params<O>) {
    const { result, text } = await this.exchange(op, params);
    const exact: Json | undefined = (parseJson(text) as JsonObject).get("result");
    return { result: result as Result<O>, exact: exact as JsonObject };
  }

  close(): Promise<void> {
    this.end(this.staleError());
    return this.carrier.close();
  }

  private exchange(op: Operation, params: object): Promise<Answer> {
    if (this.ended) throw this.staleError();
    const id = ++this.lastId;
    const frame = printJson({ version: VERSION, id, op, params });
    if (Buffer.byteLength(frame) > MAX_REQUEST_BYTES) {
      throw new Refusal("limit_exceeded", "A request to the image may be at most 1 MiB.");
    }
    return new Promise((resolve, reject) => {
      const { patienceMs } = this.carrier;
      const giveUp = () => this.lose(`${op} timed out`);
      const timer = patienceMs === undefined ? undefined : setTimeout(giveUp, patienceMs);
      this.pending.set(id, { resolve, reject, timer });
      this.carrier.send(frame);
    });
  }

  /** Gives the fault, if the frame breaks the protocol. */
  private receive(text: string): string | undefined {
    if (this.ended) return undefined;
    const frame = readFrame(text);
    if (!frame) return "the image sent malformed data";
    if (frame.version !== VERSION) return `the image does not speak protocol version ${VERSION}`;
    if (typeof frame.notification === "string") {
      if (frame.notification === "image_changed") {
        this.listener.onChange({ actors: true, sources: true, ...frame.params });
      }
      return undefined;
    }
    const pending = this.pending.get(frame.id);
    if (!pending) return "the image answered a request that was not made";
    const { result, error } = frame;
    if (typeof error?.code === "string" && typeof error.message === "string") {
      pending.reject(new Refusal(error.code, error.message));
    } else if (typeof result === "object" && result !== null) {
      pending.resolve({ result, text });
    } else {
      return "the image sent an answer with neither a result nor an error";
    }
    clearTimeout(pending.timer);
    this.pending.delete(frame.id);
    return undefined;
  }

  private lose(reason: string): void {
    if (this.ended) return;
    const error = new ConnectionLost(`Lost the connection to ${this.carrier.name}: ${reason}.`);
    this.end(error);
    this.carrier.abort();
    this.listener.onLost(error);
  }

  private end(error: Error): void {
    this.ended = true;
    for (const { reject, timer } of this.pending.values()) {
      clearTimeout(timer);
      reject(error);
    }
    this.pending.clear();
  }

  private staleError(): Error {
    return new Error(`The connection to ${this.carrier.name} that this action began on has ended.`);
  }
}

function readFrame(text: string): Frame | undefined {
  try {
    const frame = JSON.parse(text) as unknown;
    return typeof frame === "object" && frame !== null ? frame : undefined;
  } catch {
    return undefined;
  }
}
