/** Lets the views follow a debug session's image, through the session itself and with no port. */
import * as vscode from "vscode";
import type { Client } from "../client";
import type { Carrier, Receiver } from "../wire/connection";
import type { Image } from "../wire/image";

/** Carries the wire protocol's frames in the adapter's `runa/call` and `runa/notification`. */
class Tunnel implements Carrier {
  readonly name: string;
  receiver: Receiver | undefined;

  constructor(
    private readonly session: vscode.DebugSession,
    /** Which of the session's images it leads to. */
    private readonly image: number,
    private readonly onBroken: () => void,
  ) {
    this.name = session.name;
  }

  open(receiver: Receiver): Promise<void> {
    this.receiver = receiver;
    return Promise.resolve();
  }

  send(frame: string): void {
    this.session.customRequest("runa/call", { image: this.image, frame }).then(
      (body: { frame: string }) => this.receiver?.receive(body.frame),
      // The adapter refuses only when its image has ended, which is no loss to report.
      () => this.receiver && this.onBroken(),
    );
  }

  close(): Promise<void> {
    this.abort();
    return Promise.resolve();
  }

  abort(): void {
    this.receiver = undefined;
  }
}

interface Followed {
  readonly tunnel: Tunnel;
  readonly image: Promise<Image>;
}

interface AdapterEvent {
  readonly type?: string;
  readonly event?: string;
  readonly body?: { image?: number; sources?: string | null; frame?: string };
}

/**
 * Knows which image each debug session is on.
 *
 * A session that is attached to the connected image shares that connection, and ends with it. Any
 * other has a tunnel, which is replaced when the session restarts on a new image.
 */
export class Sessions implements vscode.DebugAdapterTrackerFactory {
  private readonly images = new Map<vscode.DebugSession, Image>();
  private readonly followed = new Map<vscode.DebugSession, Followed>();
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly client: Client) {
    this.listeners = [
      client.onDidChangeImages(() => this.endOrphans()),
      vscode.debug.onDidChangeActiveDebugSession((session) => {
        const image = session && this.images.get(session);
        if (image?.isConnected && image !== client.image) void client.show(image);
      }),
    ];
  }

  /** The sessions that are debugging this image. */
  on(image: Image): vscode.DebugSession[] {
    return [...this.images].filter(([, own]) => own === image).map(([session]) => session);
  }

  /** One that is debugging every actor of this image. */
  overAll(image: Image): vscode.DebugSession | undefined {
    return this.on(image).find(({ configuration }) => !configuration.actorRef);
  }

  createDebugAdapterTracker(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    const [{ request, address }, connected] = [session.configuration, this.client.connected];
    const isShared = request === "attach" && connected && address === connected.address;
    if (isShared) this.images.set(session, connected);
    return {
      onWillReceiveMessage(message: { command?: string; arguments?: object }) {
        if (message.command !== "initialize") return;
        message.arguments = { ...message.arguments, supportsRunaViews: !isShared };
      },
      onDidSendMessage: ({ type, event, body }: AdapterEvent) => {
        if (isShared || type !== "event") return;
        if (event === "runa/image" && body?.image !== undefined) {
          this.follow(session, body.image, body.sources ?? undefined);
        }
        if (event === "runa/notification" && body?.frame !== undefined) {
          this.followed.get(session)?.tunnel.receiver?.receive(body.frame);
        }
      },
      onWillStopSession: () => this.leave(session),
      onExit: () => this.leave(session),
    };
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private follow(
    session: vscode.DebugSession,
    number: number,
    sourceFolder: string | undefined,
  ): void {
    this.leave(session);
    const tunnel = new Tunnel(session, number, () => this.leave(session));
    const image = this.client.adopt(tunnel, sourceFolder);
    this.followed.set(session, { tunnel, image });
    void image.then((opened) => tunnel.receiver && this.images.set(session, opened));
  }

  private leave(session: vscode.DebugSession): void {
    const followed = this.followed.get(session);
    this.followed.delete(session);
    this.images.delete(session);
    followed?.tunnel.abort();
    void followed?.image.then((image) => this.client.drop(image));
  }

  private endOrphans(): void {
    for (const [session, image] of this.images) {
      if (image.isConnected || image.address === undefined) continue;
      this.images.delete(session);
      vscode.debug.activeDebugConsole.appendLine(
        `${session.name} has ended, since the editor disconnected from ${image.address}.`,
      );
      void vscode.debug.stopDebugging(session);
    }
  }
}
