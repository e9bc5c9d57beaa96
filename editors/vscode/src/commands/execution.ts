/** Looking at an actor's stack, and breakpoints and steps without a debug session. */
import { parseLines } from "../values/input";
import { actorName, executionSummary } from "../values/labels";
import type { Execution, Frame, StepMode } from "../wire/protocol";
import { onActor } from "./actors";
import type { Commands, Context } from "./context";
import { ask, pick } from "./prompts";
import type { ActorTarget } from "./targets";

const STEP_NOTICES: Partial<Record<string, string>> = {
  budget: "The step used its 1,000 instructions without reaching another line.",
  await: "The step stopped at a pending await.",
  completed: "The handler completed.",
};

export function executionCommands(context: Context): Commands {
  const { report, versions } = context;

  const step = (mode: StepMode) => async (target: ActorTarget) => {
    const { image, actor_ref } = target;
    const { reason, error, execution } = await image.call("step_actor", { actor_ref, mode });
    report.log.info(`Step ${mode} of ${actorName(target)} ended: ${reason}.`);
    const notice = STEP_NOTICES[reason];
    if (notice) report.info(notice);
    if (reason === "failed")
      report.error(`${actorName(target)} failed: ${error ?? "no reason given"}`);
    const location = execution?.frames[0]?.location;
    if (location) await versions.showLocation(image, location, execution.sources);
    else versions.clearHighlight();
    return reason;
  };

  return onActor(context, {
    "runa.stepSource": step("into"),
    "runa.stepOver": step("over"),
    "runa.stepOut": step("out"),

    async "runa.inspectExecution"(target, index) {
      const { image, actor_ref } = target;
      const execution = await image.call("inspect_execution", { actor_ref });
      if (execution.frames.length === 0) {
        report.info(`${actorName(target)} is ${execution.status} and has no active stack.`);
        return undefined;
      }
      const frame = await chooseFrame(execution, index);
      if (!frame.location) throw new Error(`The location of ${frame.name} is unavailable.`);
      return versions.showLocation(image, frame.location, execution.sources);
    },

    async "runa.setBreakpoints"(target, given) {
      const { image, actor_ref } = target;
      const options = {
        title: "Set Actor Breakpoints",
        prompt: "Lines of the actor's loaded source, separated by commas. Blank clears them.",
        value: (await image.call("inspect_execution", { actor_ref })).breakpoints.join(", "),
      };
      const lines = await ask(given, options, parseLines);
      const { breakpoints } = await image.call("set_breakpoints", { actor_ref, lines });
      const where = (verified: boolean) =>
        breakpoints
          .filter((breakpoint) => breakpoint.verified === verified)
          .map(({ id }) => id)
          .join(", ");
      const summary = `Breakpoints of ${actorName(target)}: ${where(true) || "none"}.`;
      if (where(false)) report.warn(`${summary} Unverified, for lack of code: ${where(false)}.`);
      else report.info(summary);
      return breakpoints.map(({ id, verified }) => ({ line: id, verified }));
    },
  });
}

async function chooseFrame(execution: Execution, index: unknown): Promise<Frame> {
  if (typeof index === "number") {
    const frame = execution.frames[index];
    if (frame) return frame;
    throw new Error(`The frames are numbered 0 to ${execution.frames.length - 1}.`);
  }
  const choices = execution.frames.map((frame, depth) => ({
    label: `#${depth} ${frame.name}`,
    description: frame.location
      ? `${frame.location.path}.rn:${frame.location.line}:${frame.location.column}`
      : "location unavailable",
    value: frame,
  }));
  return pick(choices, executionSummary(execution), "Choose a frame to open its loaded source");
}
