/** Commands that start a debug session. */
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { ATTACH_TO_IMAGE } from "../tools/debugger";
import { DEBUG_TYPE, WITHOUT_SAVING } from "../tools/launching";
import { actorName } from "../values/labels";
import type { Image } from "../wire/image";
import { onActor } from "./actors";
import type { Commands, Context } from "./context";

const EXAMPLE = `// An actor handles one message at a time. Three are waiting in its mailbox.
// Try Step Over, Step Back and Continue, and watch State under Variables.
// To send another, type in the Debug Console:  :send piggy_bank {"deposit": 7}
pub fn handle(ctx, msg) {
    let amount = msg.deposit;
    ctx.state.balance += amount;
    ctx.info(\`balance is now \${ctx.state.balance}\`);
}
`;

function start(configuration: vscode.DebugConfiguration): Thenable<boolean> {
  return vscode.debug.startDebugging(undefined, configuration, WITHOUT_SAVING);
}

/** Gives a console command to the session over all of an image, which is started if need be. */
async function command({ sessions }: Context, image: Image, expression: string): Promise<boolean> {
  const find = () => sessions.overAll(image);
  if (!image.isConnected) throw new Error("That belongs to a connection that has ended.");
  if (!find()) await start({ ...ATTACH_TO_IMAGE, address: image.address });
  const session = find();
  await session?.customRequest("evaluate", { expression, context: "repl" });
  return session !== undefined;
}

export function debugCommands(context: Context, storage: vscode.Uri): Commands {
  return {
    ...onActor(context, {
      async "runa.debugActor"({ image, actor_ref }) {
        const actor = await image.call("inspect_actor", { actor_ref });
        // Only a session over the whole image can stop at a failure that has happened.
        if (actor.failure !== null || image.address === undefined) {
          return command(context, image, `:debug ${actor_ref}`);
        }
        const started = await start({
          type: DEBUG_TYPE,
          request: "attach",
          name: `Runa Actor ${actorName(actor)}`,
          address: image.address,
          actorRef: actor_ref,
        });
        if (started)
          await context.versions.showLoaded(image, actor.implementation_id, actor.behavior_path);
        return started;
      },
    }),

    async "runa.debugMessage"(argument) {
      const given = (argument ?? {}) as { image?: Image; message_id?: unknown; turn?: unknown };
      const { image = context.client.requireImage(), message_id, turn } = given;
      // A message that was retried has several turns, and Message Flow shows each.
      if (typeof turn === "number") return command(context, image, `:turn ${turn}`);
      if (typeof message_id !== "string") throw new Error("Expected {message_id: string}.");
      return command(context, image, `:turn #${message_id}`);
    },

    "runa.debugImage": async () => start(ATTACH_TO_IMAGE),

    async "runa.debugExample"() {
      const folder = join(storage.fsPath, "example");
      const uri = vscode.Uri.file(join(folder, "piggy_bank.rn"));
      await mkdir(folder, { recursive: true });
      await writeFile(uri.fsPath, EXAMPLE);
      await vscode.window.showTextDocument(uri);
      const line = EXAMPLE.split("\n").findIndex((text) => text.includes("let amount"));
      const place = new vscode.Location(uri, new vscode.Position(line, 0));
      vscode.debug.addBreakpoints([new vscode.SourceBreakpoint(place)]);
      return start({
        type: DEBUG_TYPE,
        request: "launch",
        name: "Runa Example",
        program: uri.fsPath,
        state: { balance: 0 },
        messages: [{ deposit: 10 }, { deposit: 25 }, { deposit: 5 }],
      });
    },
  };
}
