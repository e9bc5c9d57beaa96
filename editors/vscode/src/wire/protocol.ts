/** The part of docs/protocol.md and docs/protocol-debug.md that the extension uses. */
import type { Json } from "../values/json";

export const VERSION = 5;
export const SUBPROTOCOL = "runa-debug";
export const MAX_REQUEST_BYTES = 1024 * 1024;
export const MAX_PAGE = 1000;

export const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type Status = "idle" | "running" | "suspended" | "paused" | "failed";
export type StepMode = "into" | "over" | "out";

export interface Change {
  readonly actors: boolean;
  readonly sources: boolean;
}

export interface ImageInfo {
  readonly root: string | null;
  readonly running: boolean;
  readonly actor_count: number;
}

export interface ActorSummary {
  readonly actor_ref: string;
  readonly name: string | null;
  readonly status: Status;
  readonly incarnation: number;
  readonly behavior_path: string;
  readonly implementation_id: string;
  readonly pending_path: string | null;
  readonly temporary_behavior: boolean;
  readonly stale: boolean;
  readonly queued_count: number;
  readonly reserved_count: number;
  readonly failure: string | null;
  /** What a held or suspended actor waits for. */
  readonly waiting_for?: string | null;
}

/** An actor's snapshot, less its state and messages. */
export interface ActorDetails extends ActorSummary {
  readonly log_level: LogLevel;
  readonly editable: boolean;
  /** Why nothing in its image can be changed, as in a recording. */
  readonly read_only?: string | null;
  readonly state_id: string | null;
  readonly mailbox_id: string | null;
}

export interface SourceInfo {
  readonly path: string;
  readonly source_id: string;
}

export interface SourceText extends SourceInfo {
  readonly text: string;
}

export interface Behavior extends SourceText {
  readonly temporary: boolean;
  /** The shared text that a temporary behavior began from. */
  readonly base_source_id: string;
}

export interface Revision {
  readonly revision: string;
  readonly source_id: string;
}

export interface PastRevision extends Revision {
  readonly committed_at?: string | null;
  /** The first line that differs from the revision before. */
  readonly first_change: { readonly line: number; readonly text: string } | null;
}

export interface Problem {
  readonly severity: "error" | "warning";
  readonly code: string;
  readonly message: string;
  readonly range: Record<"start" | "end", { line: number; character: number }> | null;
}

export interface LogEntry {
  readonly sequence: number;
  readonly time?: string | null;
  readonly actor_ref: string;
  readonly name: string | null;
  readonly level: LogLevel;
  readonly message: string;
}

/** Lines and columns start at 1. */
export interface Location extends SourceInfo {
  readonly line: number;
  readonly column: number;
  readonly end_line: number;
  readonly end_column: number;
}

export interface Frame {
  readonly name: string;
  readonly location: Location | null;
}

export interface Execution {
  readonly incarnation: number;
  readonly status: Status;
  readonly active: boolean;
  readonly steps: number;
  readonly stop_reason: string | null;
  readonly awaiting: boolean;
  readonly frames: readonly Frame[];
  readonly truncated: boolean;
  readonly sources: readonly SourceText[];
  readonly breakpoints: readonly number[];
}

export interface StepResult {
  readonly reason: "step" | "breakpoint" | "await" | "completed" | "failed" | "budget";
  readonly error: string | null;
  readonly execution: Execution | null;
}

export interface BreakpointStatus {
  /** The line. */
  readonly id: number;
  readonly verified: boolean;
}

export interface TracedMessage {
  readonly id: number;
  readonly message_id: string;
  /** The entry whose handler sent it. */
  readonly cause: number | null;
  readonly kind: string;
  readonly sender: string | null;
  readonly sender_name: string | null;
  readonly receiver: string;
  readonly receiver_name: string | null;
  readonly receiver_path: string;
  readonly preview: string;
  readonly outcome: "running" | "committed" | "failed" | "dropped";
  readonly failure: string | null;
  readonly sent_at: Location | null;
  /** What the handler answered to an ask. */
  readonly reply: string | null;
}

export interface Trace {
  readonly messages: readonly TracedMessage[];
  readonly truncated: boolean;
  readonly forgotten: number;
}

export interface KeptFailure {
  readonly id: string;
  readonly time: number;
  readonly actor_ref: string;
  readonly name: string | null;
  readonly error: string;
  readonly location: string | null;
  readonly still_failed: boolean;
}

/** A dead letter, less its message. */
export interface Envelope {
  readonly message_id: string;
  readonly time: string;
  readonly to: string;
  readonly name: string | null;
  readonly reason: string;
}

interface OfActor {
  actor_ref: string;
}

interface OfSource {
  path: string;
}

type Done = object;

/** The parameters and the result of each operation. `Json` stands for a tagged value. */
export interface Operations {
  describe_image: [object, ImageInfo];
  tick: [{ count: number; budget: number }, Done];
  set_scheduler: [{ running: boolean }, Done];

  spawn_actor: [OfSource & { state: Json; mailbox: number; name?: string }, { actor_ref: string }];
  send_message: [OfActor & { message: Json }, Done];
  list_actors: [
    { offset: number; limit: number; status?: Status; search?: string },
    { actors: ActorSummary[]; total: number },
  ];
  inspect_actor: [OfActor, ActorDetails];
  pause_actor: [OfActor, Done];
  resume_actor: [OfActor, Done];
  stop_actor: [OfActor, Done];
  kill_actor: [OfActor, Done];
  kill_all_actors: [object, Done];
  restart_actor: [OfActor, Done];
  skip_message: [OfActor, Done];
  set_state: [OfActor & { state: Json; expected_state_id?: string | null }, Done];
  set_mailbox: [
    OfActor & { reserved: Json[]; queued: Json[]; expected_mailbox_id?: string | null },
    Done,
  ];
  set_log_level: [OfActor & { level: LogLevel }, Done];
  get_logs: [{ actor_refs: string[] }, { entries: LogEntry[] }];
  list_dead_letters: [{ offset: number; limit: number }, { letters: Envelope[]; total: number }];
  resend_dead_letter: [OfActor & { message_id: string }, Done];
  list_failures: [object, { failures: KeptFailure[] }];
  /** `data` is a `.runa` file in base64. */
  record: [{ subject: string }, { data: string }];

  reload_actor: [OfActor, Done];
  reload_actors: [OfSource, { actor_refs: string[] }];
  become_actor: [OfActor & OfSource, Done];
  get_behavior: [OfActor, Behavior];
  save_behavior: [OfActor & { text: string; expected_source_id: string }, Behavior];
  promote_behavior: [
    OfActor & { expected_path: string; expected_behavior_id: string; expected_source_id: string },
    Done,
  ];

  list_sources: [object, { sources: SourceInfo[] }];
  read_source: [OfSource & { revision?: string }, SourceText];
  write_source: [OfSource & { text: string; expected_source_id?: string }, SourceInfo];
  commit_source: [OfSource, Revision];
  source_history: [OfSource, { revisions: PastRevision[] }];
  rollback_source: [OfSource & { revision: string; expected_source_id: string }, SourceInfo];
  rename_source: [OfSource & { new_path: string; update_actors: boolean }, SourceInfo];
  delete_source: [OfSource, Done];
  validate_source: [{ text: string; path?: string }, { diagnostics: Problem[] }];

  inspect_execution: [OfActor, Execution];
  set_breakpoints: [OfActor & { lines: number[] }, { breakpoints: BreakpointStatus[] }];
  step_actor: [OfActor & { mode: StepMode }, StepResult];
  get_trace: [{ limit: number; actor_ref?: string }, Trace];
  inspect_turn: [{ id: number }, object];
  debug_sources: [{ source_id: string }, { sources: SourceText[] }];
}

export type Operation = keyof Operations;
export type Params<O extends Operation> = Operations[O][0];
export type Result<O extends Operation> = Operations[O][1];
