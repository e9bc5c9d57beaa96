/**
 * What a command acts on. Each target carries the connection that it was found on, so a command
 * whose connection changes during a prompt fails rather than reach another image.
 */
import * as vscode from "vscode";
import type { Client } from "../client";
import { actorFileOf } from "../documents/uris";
import { pathInImage } from "../documents/working";
import { actorName, actorStatus, type Named } from "../values/labels";
import { Image } from "../wire/image";
import { type Choice, pick } from "./prompts";

export interface ActorTarget extends Named {
  readonly image: Image;
  /** The user pointed at it in a menu or a picker, where a slip is easy. */
  readonly isPicked: boolean;
}

export interface SourceTarget {
  readonly image: Image;
  readonly path: string;
}

const OTHER_CONNECTION = "That belongs to a connection that has ended.";

/** From `{actor_ref}`, a row of the Actors view or one of an actor's files; or else a picker. */
export async function actorTarget(client: Client, argument: unknown): Promise<ActorTarget> {
  const { image, actor_ref, isPicked } = await findActor(client, argument);
  // Automation may give a name, but documents and sessions go by the reference.
  if (actor_ref.startsWith("@")) {
    return { image, actor_ref, name: (await image.nameOf(actor_ref)) ?? null, isPicked };
  }
  const actor = await image.call("inspect_actor", { actor_ref });
  return { image, actor_ref: actor.actor_ref, name: actor.name, isPicked };
}

async function findActor(client: Client, argument: unknown): Promise<Omit<ActorTarget, "name">> {
  const shown = client.requireImage();
  if (argument === undefined || argument === null) {
    const choices = await actorChoices(shown);
    if (choices.length === 0) throw new Error("The image has no actors. Spawn one first.");
    return { image: shown, actor_ref: await pick(choices, "Choose an actor"), isPicked: true };
  }
  if (argument instanceof vscode.Uri) {
    const [image, actor_ref] = [client.imageOf(argument), actorFileOf(argument)?.ref];
    if (actor_ref === undefined) throw new Error("That is not a file of an actor.");
    if (!image) throw new Error(OTHER_CONNECTION);
    return { image, actor_ref, isPicked: false };
  }
  const given = argument as { image?: unknown; actor_ref?: unknown };
  if (typeof given.actor_ref !== "string") throw new Error("Expected {actor_ref: string}.");
  const image = given.image ?? shown;
  if (!(image instanceof Image && image.isConnected)) throw new Error(OTHER_CONNECTION);
  return { image, actor_ref: given.actor_ref, isPicked: given.image !== undefined };
}

export async function actorChoices(image: Image): Promise<Choice<string>[]> {
  image.forget();
  return (await image.allActors()).map((actor) => ({
    label: actorName(actor),
    description: actorStatus(actor),
    value: actor.actor_ref,
  }));
}

/** From a URI or a row of the Image Sources view; or else the active editor; or else a picker. */
export async function sourceTarget(client: Client, argument: unknown): Promise<SourceTarget> {
  const given = uriOf(argument);
  const uri = given ?? vscode.window.activeTextEditor?.document.uri;
  const image = (uri && client.imageOf(uri)) ?? client.requireImage();
  const path = uri && (await pathInImage(image, uri));
  if (path !== undefined) return { image, path };
  if (given) throw new Error(`${given.toString(true)} is not a source of the connected image.`);
  return { image, path: await pickSource(image, "Choose a source") };
}

export function uriOf(argument: unknown): vscode.Uri | undefined {
  if (typeof argument === "string") return vscode.Uri.parse(argument, true);
  if (argument instanceof vscode.Uri) return argument;
  return (argument as { uri?: vscode.Uri } | null | undefined)?.uri;
}

export async function pickSource(image: Image, title: string): Promise<string> {
  const choices = (await image.sourcePaths()).map((path) => ({ label: path, value: path }));
  if (choices.length === 0) throw new Error("The image has no sources. Create one first.");
  return pick(choices, title);
}

/** The documents that show this source: the image's own, and its file if the image has a folder. */
export async function documentsOf({ image, path }: SourceTarget): Promise<vscode.TextDocument[]> {
  const documents = vscode.workspace.textDocuments;
  const paths = await Promise.all(documents.map(({ uri }) => pathInImage(image, uri)));
  return documents.filter((_, index) => paths[index] === path);
}
