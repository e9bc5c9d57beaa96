/**
 * The Message Flow page, inside its webview: the diagram, the selection and the keyboard.
 *
 * It follows the image for as long as the selected message is among the latest. After that it
 * holds still, since a busy image would otherwise take away what the user is reading.
 */
import type { Arrow } from "./diagram";
import { button, drawArrow, drawLane, drawTurn, element, fill, route, rowId } from "./elements";
import type { Drawing, Gesture, News } from "./exchange";

declare function acquireVsCodeApi(): { postMessage(gesture: Gesture): void };

const editor = acquireVsCodeApi();
const NEAR_THE_END_PX = 40;
const ROWS_IN_A_PAGE = 10;

let shown: Drawing = { subject: "", lanes: [], arrows: [], note: "" };
let latest = shown;
let selected: Arrow | undefined;

const filterText = element("span", "");
const showAll = button("link", "Show All", () => editor.postMessage({ act: "showAll" }));
const filterBar = element("p", "bar filter", filterText, showAll);
const follow = button("link", "Follow the Image (Escape)", () => select(undefined));
const heldBar = element("p", "bar held", "Newer messages are not shown.", follow);
const header = element("header", "lanes");
const note = element("p", "note");
const rows = element("div", "rows");
const diagram = element("main", "diagram", header, note, rows);

const title = element("h1", "");
const debug = button("action", "Debug This Message", debugSelected);
const open = button("action secondary", "Open the Send", openSelected);
const close = button("close", "✕", () => select(undefined));
const turn = element("div", "turn");
const details = element("aside", "details", close, title, element("p", "", debug, open), turn);

Object.assign(rows, { role: "listbox", tabIndex: 0, ariaLabel: "Handled messages" });
Object.assign(close, { title: "Close (Escape)", ariaLabel: "Close" });
[debug.title, open.title] = [
  "Stop at the start of this turn (D)",
  "Open the line that sent it (Enter)",
];
for (const part of [filterBar, heldBar, details]) part.hidden = true;
document.body.append(element("div", "left", filterBar, heldBar, diagram), details);

function debugSelected(): void {
  if (selected) editor.postMessage({ act: "debug", turn: selected.id });
}

function openSelected(): void {
  if (selected?.sentAt) editor.postMessage({ act: "open", place: selected.sentAt });
}

function select(arrow: Arrow | undefined): void {
  if (!arrow && details.contains(document.activeElement)) rows.focus();
  selected = arrow;
  details.hidden = !arrow;
  markSelection();
  if (!arrow) {
    if (shown !== latest) draw(latest, true);
    return;
  }
  title.textContent = route(arrow, shown.lanes);
  bringIntoSight(arrow); // the details have taken some of the diagram's room
  open.hidden = !arrow.sentAt;
  turn.replaceChildren(...drawTurn(arrow, undefined));
  editor.postMessage({ act: "select", turn: arrow.id });
}

function markSelection(): void {
  const id = selected ? rowId(selected) : "";
  rows.setAttribute("aria-activedescendant", id);
  rows.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  document.getElementById(id)?.setAttribute("aria-selected", "true");
}

function draw(drawing: Drawing, toTheEnd: boolean): void {
  const { lanes, arrows, filter } = (shown = drawing);
  heldBar.hidden = true;
  filterBar.hidden = filter === undefined;
  filterText.textContent = `Only the messages to and from ${filter ?? ""}.`;
  diagram.style.setProperty("--lanes", `${lanes.length}`);
  note.textContent = drawing.note;
  const inspect = (actor: string) => editor.postMessage({ act: "inspect", actor });
  fill(header, lanes, (lane) => drawLane(lane, inspect));
  fill(rows, arrows, (arrow) => drawArrow(arrow, lanes));
  markSelection();
  if (toTheEnd) diagram.scrollTop = diagram.scrollHeight;
}

function receive(drawing: Drawing): void {
  latest = drawing;
  if (drawing.subject !== shown.subject) {
    select(undefined);
    return;
  }
  const was = selected;
  const now = was && drawing.arrows.find((arrow) => rowId(arrow) === rowId(was));
  if (was && !now) {
    if (heldBar.hidden) {
      heldBar.hidden = false;
      bringIntoSight(was);
    }
    return;
  }
  const toGo = diagram.scrollHeight - diagram.scrollTop - diagram.clientHeight;
  draw(drawing, !was && toGo < NEAR_THE_END_PX);
  if (now?.outcome !== was?.outcome) select(now);
}

function move(by: number): void {
  const { arrows } = shown;
  const at = arrows.findIndex((arrow) => selected && rowId(arrow) === rowId(selected));
  const from = at >= 0 ? at : arrows.length; // with no selection, either arrow key takes the newest
  const arrow = arrows[Math.max(0, Math.min(from + by, arrows.length - 1))];
  if (arrow) select(arrow);
}

function bringIntoSight(arrow: Arrow): void {
  document.getElementById(rowId(arrow))?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

const KEYS = new Map<string, () => void>([
  ["ArrowUp", () => move(-1)],
  ["ArrowDown", () => move(1)],
  ["PageUp", () => move(-ROWS_IN_A_PAGE)],
  ["PageDown", () => move(ROWS_IN_A_PAGE)],
  ["Home", () => move(-Infinity)],
  ["End", () => move(Infinity)],
  ["Enter", openSelected],
  ["d", debugSelected],
]);

window.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") select(undefined);
  // Enter on a button presses it, and the arrows scroll the details.
  if (event.target !== rows && event.target !== document.body) return;
  const act = KEYS.get(event.key);
  if (!act) return;
  event.preventDefault();
  rows.focus({ preventScroll: true });
  act();
});

window.addEventListener("focus", () => {
  if (document.activeElement === document.body) rows.focus({ preventScroll: true });
});

// In a busy image a row may be gone before the button comes up, and with it the click.
rows.addEventListener("pointerdown", ({ target, button }) => {
  const id = (target as Element).closest(".message")?.id;
  if (button !== 0 || id === undefined) return;
  select(shown.arrows.find((arrow) => rowId(arrow) === id));
  openSelected();
});

window.addEventListener("message", ({ data }: MessageEvent<News>) => {
  if ("drawing" in data) receive(data.drawing);
  else if (data.details.id === selected?.id)
    turn.replaceChildren(...drawTurn(selected, data.details));
});

editor.postMessage({ act: "ready" });
