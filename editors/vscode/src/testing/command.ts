/** Runs `runa test`, and reads its JSON report. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** Lines and columns count from 1. The file is named from the folder that the command ran in. */
export interface Place {
  readonly file: string;
  readonly line: number;
}

export interface Problem extends Place {
  readonly message: string;
  readonly column: number;
}

export interface ListedTest extends Place {
  readonly name: string;
  readonly takes_image: boolean;
}

export interface Failure extends Problem {
  /** Innermost first. */
  readonly stack: readonly (Place & { readonly name: string; readonly column: number })[];
  /** All that a terminal would show of it. */
  readonly report: string;
}

export interface TestResult extends Place {
  readonly name: string;
  readonly runs: number;
  readonly exhausted: boolean;
  /** The token that repeats the failing run of a search. */
  readonly replay: string | null;
  readonly seconds: number;
  readonly output: readonly string[];
  readonly failure: Failure | null;
}

export interface Report<T> {
  readonly tests: readonly T[];
  /** Files that could not be read or compiled. */
  readonly errors: readonly Problem[];
}

/** Failed tests are a report like any other. It throws only if the command gives none. */
export async function runaTest<T extends ListedTest | TestResult>(
  program: string,
  cwd: string,
  args: readonly string[],
  signal?: AbortSignal,
): Promise<Report<T>> {
  const child = spawn(program, ["test", "--format", "json", ...args], {
    cwd,
    signal,
    killSignal: "SIGINT", // on which a search also ends its workers
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [report, complaint] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  try {
    return JSON.parse(report) as Report<T>;
  } catch {
    throw new Error(complaint.trim() || "runa test ended without a report.");
  }
}
