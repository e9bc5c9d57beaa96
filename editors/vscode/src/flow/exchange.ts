/** What the Message Flow page and the extension tell each other. */
import type { Changes } from "../values/changes";
import type { Location } from "../wire/protocol";
import type { Diagram } from "./diagram";

export interface Drawing extends Diagram {
  /** Differs for each image and filter. A selection does not carry over to another. */
  readonly subject: string;
  /** The name of the one actor whose messages these are. */
  readonly filter?: string;
}

/** What one turn was given and what it did, or why that is not known. */
export type TurnDetails = { readonly id: number } & (
  { readonly message: string; readonly state: Changes } | { readonly unavailable: string }
);

export type News = { drawing: Drawing } | { details: TurnDetails };

export type Gesture =
  | { act: "ready" | "showAll" }
  | { act: "inspect"; actor: string }
  | { act: "select" | "debug"; turn: number }
  | { act: "open"; place: Location };
