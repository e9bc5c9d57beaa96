/** A WebSocket to an image, as a carrier of the wire protocol's frames. */
import { once } from "node:events";
import WebSocket from "ws";
import { describe } from "../support/errors";
import { parseAddress } from "./address";
import type { Carrier, Receiver } from "./connection";
import { SUBPROTOCOL } from "./protocol";

export const TIMEOUTS = { connect: 5000, request: 30_000, close: 5000 };

export class Socket implements Carrier {
  readonly address: string;
  private socket: WebSocket | undefined;
  private closed: Promise<unknown> | undefined;

  constructor(
    address: string,
    private readonly timeouts = TIMEOUTS,
  ) {
    this.address = parseAddress(address);
  }

  get name(): string {
    return this.address;
  }

  get patienceMs(): number {
    return this.timeouts.request;
  }

  async open(receiver: Receiver): Promise<void> {
    const socket = new WebSocket(`ws://${this.address}/`, SUBPROTOCOL, {
      handshakeTimeout: this.timeouts.connect,
      perMessageDeflate: false,
    });
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.once("close", resolve));
    // Listening starts at once, since a frame may come in the same packet as the handshake.
    let opened = false;
    const lose = (reason: string) => opened && receiver.lose(reason);
    socket.on("open", () => (opened = true));
    socket.on("error", (error) => lose(error.message));
    socket.on("close", () => lose("the image closed it"));
    socket.on("message", (data: Buffer, binary) => {
      if (binary) receiver.lose("the image sent a binary frame");
      else receiver.receive(data.toString());
    });
    try {
      await once(socket, "open");
    } catch (error) {
      throw new Error(
        `No Runa image answers at ${this.address} (${describe(error)}). ` +
          "Start one with `runa serve`.",
      );
    }
  }

  send(frame: string): void {
    this.socket?.send(frame);
  }

  /** Completes the closing handshake, or cuts off a peer that does not answer it. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.abort(), this.timeouts.close);
    this.socket?.close(1000);
    await this.closed;
    clearTimeout(timer);
  }

  abort(): void {
    this.socket?.terminate();
  }
}
