/** One lasting connection to the agent's conversation socket. */
import { once } from "node:events";
import WebSocket from "ws";
import { isLoopback } from "../wire/address";
import type { DiagnosticsSnapshot, OpenFilesSnapshot } from "./snapshots";

const ATTACH_PATH = "/v1/conversation/attach";
const ANSWER_TIMEOUT_MS = 5000;
/**
 * looplane queues each snapshot until its next turn, and refuses any past 64. It does not tell us of
 * turns, so automatic pushes use at most half of that room on one connection.
 */
const QUEUED_SNAPSHOTS = 32;
const LAST_WORD =
  "The editor has stopped sending its context, so what it sent is out of date. " +
  "The current context is in .rivumi/ide/diagnostics.json and .rivumi/ide/open-files.json.";

interface Answer {
  readonly type?: unknown;
  readonly message?: unknown;
  readonly replaces?: unknown;
}

export interface IdeContext {
  readonly diagnostics: DiagnosticsSnapshot;
  readonly open_files: OpenFilesSnapshot;
}

const KINDS = ["diagnostics", "open_files"] as const;
type Kind = (typeof KINDS)[number];

/** The socket's full URL. Context says what the user works on, so it stays on this machine. */
export function attachUrl(setting: string): string {
  const url = URL.canParse(setting) ? new URL(setting) : undefined;
  if (url?.protocol !== "ws:" || !(isLoopback(url.hostname) || url.hostname === "localhost")) {
    throw new Error(
      "rivumi.ideContext.webSocketUrl must be a ws:// URL on this machine, " +
        `such as ws://127.0.0.1:PORT${ATTACH_PATH}.`,
    );
  }
  if (url.pathname === "/") url.pathname = ATTACH_PATH;
  return url.href;
}

/** The caller waits for each push before it makes the next, so pushes cannot pile up. */
export class AgentLink {
  private socket: WebSocket | undefined;
  /** By kind, a digest of the snapshot that the agent last got on this connection. */
  private readonly accepted = new Map<string, string>();
  /** Whether the agent keeps only the newest snapshots, as `rivumi-ide serve` does. */
  private replaces = false;
  private queued = 0;

  constructor(
    readonly url: string,
    private readonly timeoutMs = ANSWER_TIMEOUT_MS,
  ) {}

  /** Resolves once the agent holds this context. Unless forced, only what changed is sent. */
  async push(context: IdeContext, force = false): Promise<void> {
    const socket = this.socket?.readyState === WebSocket.OPEN ? this.socket : await this.open();
    const digests = this.digests(context);
    const changed = KINDS.filter((kind) => force || digests[kind] !== this.accepted.get(kind));
    const items = {
      diagnostics: context.diagnostics.diagnostics,
      open_files: context.open_files.files,
    };
    // looplane refuses a push that lists nothing.
    const kinds = changed.filter((kind) => this.replaces || items[kind].length > 0);
    if (kinds.length > 0) {
      if (!force && this.queued >= QUEUED_SNAPSHOTS) await this.stopPushing(socket);
      const snapshots = Object.fromEntries(kinds.map((kind) => [kind, context[kind]]));
      const answer = await this.ask(socket, { type: "ide_context", ...snapshots });
      this.replaces = answer.replaces === true;
      if (!this.replaces && !force) this.queued += kinds.length;
    }
    for (const kind of changed) this.accepted.set(kind, this.digests(context)[kind]);
  }

  /** A new time or a moved cursor is not worth a place in a queue. */
  private digests({ diagnostics, open_files }: IdeContext): Record<Kind, string> {
    const files = open_files.files.map(({ path, active }) => [path, active]);
    return {
      diagnostics: JSON.stringify(this.replaces ? diagnostics : diagnostics.diagnostics),
      open_files: JSON.stringify(this.replaces ? open_files : files),
    };
  }

  private async stopPushing(socket: WebSocket): Promise<never> {
    if (this.queued !== Infinity) {
      const items = [{ source: "ide", content: LAST_WORD }];
      await this.ask(socket, { type: "inject_items", items });
      this.queued = Infinity;
    }
    throw new Error(
      'The agent queues what it is sent, so it now gets context only from the files and "Push IDE Context".',
    );
  }

  close(): void {
    this.socket?.close();
    this.socket = undefined;
  }

  private async open(): Promise<WebSocket> {
    const socket = new WebSocket(this.url, { handshakeTimeout: this.timeoutMs });
    socket.on("error", () => undefined); // `close` follows, and whoever waits hears of that
    this.socket = socket;
    this.accepted.clear();
    this.replaces = false;
    this.queued = 0;
    await once(socket, "open");
    return socket;
  }

  private ask(socket: WebSocket, message: object): Promise<Answer> {
    socket.send(JSON.stringify(message));
    return new Promise((resolve, reject) => {
      const finish = (outcome: Answer | string) => {
        clearTimeout(timer);
        socket.off("message", onMessage).off("close", onClose);
        if (typeof outcome === "string") reject(new Error(outcome));
        else resolve(outcome);
      };
      const onMessage = (data: Buffer) => {
        const answer = readAnswer(data);
        if (String(answer.type).endsWith("_accepted")) finish(answer);
        if (answer.type === "error") finish(`The agent refused: ${String(answer.message)}`);
      };
      const onClose = () => finish("The agent closed the connection.");
      const timer = setTimeout(() => {
        finish("The agent did not acknowledge the context.");
        socket.terminate(); // a late answer would pass for that of the next push
      }, this.timeoutMs);
      socket.on("message", onMessage).on("close", onClose);
    });
  }
}

function readAnswer(data: Buffer): Answer {
  try {
    return (JSON.parse(data.toString()) as object | null) ?? {};
  } catch {
    return {};
  }
}
