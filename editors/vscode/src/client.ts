/**
 * Owns the images that the window knows, and keeps the views and documents up with them.
 *
 * There is at most one that the user has connected to, and one for each debug session that has an
 * image of its own. The views show one of these; a document follows the one that it came from.
 */
import * as vscode from "vscode";
import { belongsTo } from "./documents/uris";
import type { Reporter } from "./report";
import { Coalescer, Delay } from "./support/coalesce";
import type { Carrier, Listener } from "./wire/connection";
import { Image } from "./wire/image";
import type { Change, ImageInfo } from "./wire/protocol";
import { Socket } from "./wire/socket";

/** How often a busy image is followed. A tree redraws only after 200 ms without a change. */
const REFRESH_MS = 250;
const EVERYTHING: Change = { actors: true, sources: true };

export class Client {
  private readonly imagesChanged = new vscode.EventEmitter<void>();
  /** An image has come or gone, or the views have turned to another. */
  readonly onDidChangeImages = this.imagesChanged.event;

  private readonly followers: ((change: Change) => Promise<void>)[] = [];
  private readonly refreshes = new Coalescer(() => this.updateFollowers());
  private readonly soon = new Delay(REFRESH_MS, () => void this.refreshes.run());
  private readonly closing = new Set<Promise<void>>();
  private missed: Change = { actors: false, sources: false };
  /** The one that the views show comes last. */
  private images: Image[] = [];
  private attempt = 0;

  private readonly listener: Listener = {
    onChange: (change) => {
      this.note(change);
      this.soon.start();
    },
    onLost: (error) => {
      this.report.error(error.message);
      void this.use(this.images);
    },
  };

  constructor(private readonly report: Reporter) {}

  /** The image that the views show, and that commands act on. */
  get image(): Image | undefined {
    return this.images.at(-1);
  }

  /** The image that the user has connected to by its address. */
  get connected(): Image | undefined {
    return this.images.find(({ address }) => address !== undefined);
  }

  requireImage(): Image {
    if (this.image) return this.image;
    throw new Error('Not connected. Run "Runa: Connect to Local Image" first.');
  }

  /** The image that one of the extension's URIs belongs to, while it can be reached. */
  imageOf(uri: vscode.Uri): Image | undefined {
    return this.images.find((image) => belongsTo(uri, image));
  }

  /** `follower` brings one view up to date. It never runs twice at once. */
  follow(follower: (change: Change) => Promise<void>): void {
    this.followers.push(follower);
  }

  /** Resolves when every view shows the image as it was at this call, or later. */
  refresh(change = EVERYTHING): Promise<void> {
    for (const image of this.images) image.forget();
    this.note(change);
    return this.refreshes.run();
  }

  /** The present connection stays until the new one works. `check` throws to refuse the image. */
  async connect(address: string, check?: (info: ImageInfo) => void): Promise<void> {
    const attempt = ++this.attempt;
    const image = await Image.connect(new Socket(address), this.listener);
    try {
      const info = await image.info();
      check?.(info);
      if (attempt !== this.attempt) {
        throw new Error(`Connecting to ${image.name} was overtaken by a later command.`);
      }
    } catch (error) {
      await this.close(image);
      throw error;
    }
    if (this.connected) void this.close(this.connected);
    this.report.log.info(`Connected to ${image.name}.`);
    await this.show(image);
  }

  /** Resolves when every connection has finished closing, earlier ones too. */
  async disconnect(): Promise<void> {
    this.attempt++;
    const image = this.connected;
    if (image) {
      this.report.log.info(`Disconnected from ${image.name}.`);
      await this.drop(image);
    }
    await Promise.all(this.closing);
  }

  /** Shows the image that a debug session carries. Its sources are the files in `sourceFolder`. */
  async adopt(carrier: Carrier, sourceFolder: string | undefined): Promise<Image> {
    const image = await Image.connect(carrier, this.listener, sourceFolder);
    void this.show(image);
    return image;
  }

  /** Turns the views to this image. */
  show(image: Image): Promise<void> {
    return this.use([...this.images.filter((other) => other !== image), image]);
  }

  /** Closes an image. The views go back to the one that they showed before. */
  drop(image: Image): Promise<void> {
    void this.close(image);
    return this.use(this.images);
  }

  private close(image: Image): Promise<void> {
    const closed = image.close().finally(() => this.closing.delete(closed));
    this.closing.add(closed);
    return closed;
  }

  private use(images: Image[]): Promise<void> {
    this.images = images.filter(({ isConnected }) => isConnected);
    const context = {
      "runa.connected": this.image !== undefined,
      "runa.hasConnection": this.connected !== undefined,
      "runa.followsSession": this.image !== this.connected,
    };
    for (const [key, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", key, value);
    }
    this.imagesChanged.fire();
    return this.refresh();
  }

  private note({ actors, sources }: Change): void {
    this.missed = { actors: actors || this.missed.actors, sources: sources || this.missed.sources };
  }

  private async updateFollowers(): Promise<void> {
    const [change, image] = [this.missed, this.image];
    this.missed = { actors: false, sources: false };
    await Promise.all(
      this.followers.map((follower) =>
        follower(change).catch((error: unknown) => {
          if (image?.isConnected) this.report.log.error("Refreshing a view failed:", error);
        }),
      ),
    );
  }
}
