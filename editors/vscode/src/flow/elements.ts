/** Builds the elements of the Message Flow page. Text goes in only as text, never as HTML. */
import type { Changes } from "../values/changes";
import type { Arrow } from "./diagram";
import type { TurnDetails } from "./exchange";
import type { Lane } from "./lanes";

export function element(tag: string, className: string, ...content: (string | Node)[]) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

export function button(className: string, text: string, onClick: () => void): HTMLElement {
  const made = element("button", className, text);
  made.addEventListener("click", onClick);
  return made;
}

/** A reply and its ask share a turn, so the turn alone does not tell two arrows apart. */
export function rowId({ id, kind }: Arrow): string {
  return `${kind}-${id}`;
}

export function route({ from, to }: Arrow, lanes: readonly Lane[]): string {
  return `${lanes[from]?.title ?? ""} → ${lanes[to]?.title ?? ""}`;
}

export function drawLane({ title, subtitle, actor }: Lane, inspect: (actor: string) => void) {
  const lane = actor ? button("lane", "", () => inspect(actor)) : element("div", "lane");
  lane.append(element("strong", "", title), element("small", "", subtitle));
  if (actor) lane.title = `Inspect ${title}`;
  return lane;
}

export function drawArrow(arrow: Arrow, lanes: readonly Lane[]): HTMLElement {
  const { from, to, label, tooltip, kind, outcome } = arrow;
  const direction = from === to ? "loop" : from < to ? "rightward" : "leftward";
  const parts = [element("span", "label", label), element("span", "arrow")];
  const row = element("div", `message ${direction}`, ...parts);
  const ariaLabel = `${route(arrow, lanes)}: ${label}, ${kind}, ${outcome}`;
  Object.assign(row, { id: rowId(arrow), role: "option", title: tooltip, ariaLabel });
  Object.assign(row.dataset, { kind, outcome });
  row.style.setProperty("--first", `${Math.min(from, to)}`);
  row.style.setProperty("--span", `${Math.abs(to - from) || 1}`);
  return row;
}

export function drawTurn(arrow: Arrow, details: TurnDetails | undefined): HTMLElement[] {
  const section = (title: string, ...content: HTMLElement[]) =>
    element("section", "", element("h2", "", title), ...content);
  const failure = arrow.failure && section("Failure", element("pre", "failure", arrow.failure));
  const reply = arrow.kind === "reply" && section("Reply", element("pre", "", arrow.label));
  const known = [failure, reply].filter((part) => part instanceof HTMLElement);
  if (!details) return known;
  if ("unavailable" in details) return [...known, element("p", "hint", details.unavailable)];
  return [
    ...known,
    section("Message", element("pre", "value", details.message)),
    section("Change of state", ...drawChanges(details.state, arrow)),
  ];
}

const UNCHANGED = {
  committed: "None.",
  running: "None yet: the handler is still running.",
  failed: "None: a failed handler commits nothing.",
  dropped: "None: the handler was dropped.",
};

function drawChanges({ parts, omitted }: Changes, { outcome }: Arrow): HTMLElement[] {
  if (parts.length === 0) return [element("p", "hint", UNCHANGED[outcome])];
  const lines = parts.map(({ path, before, after }) => {
    const line = element("pre", "change", `${path}: `);
    if (before !== undefined) line.append(element("del", "", before));
    if (before !== undefined && after !== undefined) line.append(" → ");
    if (after !== undefined) line.append(element("ins", "", after));
    return line;
  });
  return omitted > 0 ? [...lines, element("p", "hint", `and ${omitted} more`)] : lines;
}

/** What each element shows. Those that are unchanged stay in place, with their focus and hover. */
const drawn = new WeakMap<Element, string>();

export function fill<T>(parent: HTMLElement, items: readonly T[], draw: (item: T) => HTMLElement) {
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const child of [...parent.children]) if (!wanted.has(drawn.get(child) ?? "")) child.remove();
  let next = parent.firstElementChild;
  for (const [key, item] of wanted) {
    if (next && drawn.get(next) === key) next = next.nextElementSibling;
    else drawn.set(parent.insertBefore(draw(item), next), key);
  }
  while (next?.nextElementSibling) next.nextElementSibling.remove();
  next?.remove();
}
