/** Commands that find an actor among many. */
import type { ActorsView } from "../views/actors";
import { onActor } from "./actors";
import type { Commands, Context } from "./context";
import { ask } from "./prompts";

export function findingCommands(context: Context, actors: ActorsView): Commands {
  return {
    ...onActor(context, {
      "runa.revealActor": ({ image, actor_ref }) => actors.reveal(image, actor_ref),
    }),

    async "runa.filterActors"(given) {
      const options = {
        title: "Filter Actors",
        prompt: "Parts of a name or a source, or a status. Every word must match.",
        placeHolder: "account failed",
        value: actors.filter,
      };
      actors.filter = await ask(given, options, (text) => text.trim());
    },

    "runa.clearActorFilter"() {
      actors.filter = "";
      return Promise.resolve();
    },
  };
}
