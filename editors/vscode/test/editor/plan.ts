/** What the rig and the suite agree on. */

export interface Plan {
  /** Where the suite writes its report. */
  readonly reportPort: number;
  /** Chromium's debugging port, through which the suite clicks and types. */
  readonly browserPort: number;
  /** The image that serves the first workspace folder. */
  readonly address: string;
  /** Parts of the names of the scenarios to run. None means all. */
  readonly only: string[];
  /** Whether to save screenshots along the way, which `--pictures` asks for. */
  readonly pictures: boolean;
}

export const PLAN_VARIABLE = "RUNA_TEST_PLAN";
export const ALL_PASSED = "All scenarios passed.";
export const RELOAD = "Reloading the window.";
