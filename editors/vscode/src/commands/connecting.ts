/** Commands that find an image, start one, and connect to it. */
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { describe } from "../support/errors";
import { withoutIcons } from "../support/text";
import { findTool } from "../tools/find";
import { DEFAULT_ADDRESS, parseAddress } from "../wire/address";
import type { ImageInfo } from "../wire/protocol";
import { type Advertisement, findProject, readAdvertisement, realPath } from "../wire/served";
import type { Commands, Context } from "./context";
import { pick } from "./prompts";

const STARTING_POLL_MS = 100;

type Connecting = Pick<Context, "client" | "report">;
type Offer = vscode.QuickPickItem & { readonly take?: () => Promise<void> };

export function connectingCommands(context: Context): Commands {
  return {
    "runa.connect": (address) => connect(context, address),
    "runa.disconnect": () => context.client.disconnect(),
    "runa.serve": () => serve(context),
  };
}

/** An address that is given or typed is used as it is. One that is offered must fit the project. */
export async function connect(context: Connecting, given?: unknown): Promise<void> {
  if (typeof given === "string") return context.client.connect(given);
  const known = offers(context);
  const picker = Object.assign(vscode.window.createQuickPick<Offer>(), {
    title: "Connect to Local Image",
    placeholder: "Choose an image, or type HOST:PORT. There is no login: connect only to your own.",
    ignoreFocusOut: true,
    items: known,
  });
  picker.onDidChangeValue((text) => (picker.items = text ? [typedOffer(context, text)] : known));
  const take = await new Promise<Offer["take"]>((resolve) => {
    picker.onDidAccept(() => {
      // The list may not have caught up with the typing.
      const offer = picker.value ? typedOffer(context, picker.value) : picker.selectedItems[0];
      if (offer?.take) resolve(offer.take);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  if (!take) throw new vscode.CancellationError();
  await take();
}

function typedOffer({ client }: Connecting, text: string): Offer {
  try {
    const address = parseAddress(text);
    return { label: address, alwaysShow: true, take: () => client.connect(address) };
  } catch (error) {
    return { label: `$(error) ${describe(error)}`, alwaysShow: true };
  }
}

function offers(context: Connecting): Offer[] {
  const offer = (address: string, description: string, check?: (info: ImageInfo) => void) => ({
    label: withoutIcons(address),
    description: withoutIcons(description),
    take: () => context.client.connect(address, check),
  });
  const projects = [...new Set(localFolders().flatMap((folder) => findProject(folder) ?? []))];
  const found: Offer[] = projects.flatMap((project) => {
    const address = advertisement(context, project)?.address;
    return address ? offer(address, `serves ${basename(project)}`, servesOneOf([project])) : [];
  });
  const setting = vscode.workspace.getConfiguration("runa").get<string>("address", DEFAULT_ADDRESS);
  if (process.env.RUNA_ADDRESS) found.unshift(offer(process.env.RUNA_ADDRESS, "RUNA_ADDRESS"));
  if (setting !== DEFAULT_ADDRESS) found.unshift(offer(setting, "the runa.address setting"));
  if (found.length === 0) {
    const check = (info: ImageInfo) => {
      if (info.root !== null && projects.length > 0) servesOneOf(projects)(info);
    };
    found.push(offer(DEFAULT_ADDRESS, "the default address", check));
  }
  if (vscode.workspace.isTrusted && localFolders().length > 0) {
    const description = "run runa serve in a terminal";
    found.push({
      label: "$(terminal) Serve This Project",
      description,
      take: () => serve(context),
    });
  }
  return found;
}

function servesOneOf(projects: string[]): (info: ImageInfo) => void {
  return ({ root }) => {
    if (root !== null && projects.includes(realPath(root))) return;
    throw new Error(
      `The image there serves ${root ?? "no folder"}, not ${projects.join(" or ")}. ` +
        'Run "Runa: Serve This Project", or type the address to connect to it anyway.',
    );
  };
}

function advertisement({ report }: Connecting, project: string): Advertisement | undefined {
  try {
    return readAdvertisement(project);
  } catch (error) {
    report.warn(describe(error));
    return undefined;
  }
}

function localFolders(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

async function chooseProject(): Promise<string> {
  const projects = localFolders().flatMap((folder) => findProject(folder) ?? []);
  const [first, ...others] = new Set(projects.length > 0 ? projects : localFolders().map(realPath));
  if (first === undefined) throw new Error("Open the project's folder first.");
  if (others.length === 0) return first;
  const choice = (value: string) => ({ label: basename(value), description: value, value });
  return pick([first, ...others].map(choice), "Serve This Project");
}

/** Connects to the image that serves the project, and first starts it if there is none. */
async function serve(context: Connecting): Promise<void> {
  const program = findTool("runa");
  const project = await chooseProject();
  const join = ({ address }: Advertisement) =>
    context.client.connect(address, servesOneOf([project]));
  const earlier = advertisement(context, project);
  if (earlier) {
    try {
      await join(earlier);
      context.report.info(`${basename(project)} is served already, at ${earlier.address}.`);
      return;
    } catch (error) {
      context.report.log.info(`The project's last server is gone: ${describe(error)}`);
    }
  }

  // A task needs no quoting for a shell, and its terminal stays open to show why it ended.
  const args = ["serve", project, "--run", "--address", "127.0.0.1:0"];
  const command = new vscode.ProcessExecution(program, args, { cwd: project });
  const [definition, name] = [{ type: "process", project }, `serve ${basename(project)}`];
  const task = new vscode.Task(definition, vscode.TaskScope.Workspace, name, "runa", command, []);
  const execution = await vscode.tasks.executeTask(task);
  while (vscode.tasks.taskExecutions.includes(execution)) {
    const started = await Promise.resolve(project)
      .then(readAdvertisement)
      .catch(() => undefined); // the new server will replace a file that cannot be read
    if (started && started.imageId !== earlier?.imageId) return join(started);
    await sleep(STARTING_POLL_MS);
  }
  throw new Error("The server ended before it listened. Its terminal says why.");
}
