/** Keeps users' text from being read as markup where the editor shows it. */

/** Notifications and prompts turn `[label](command:...)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Pickers draw `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** An editor drops a byte order mark and settles on one line ending. */
export function sameInEditor(a: string, b: string): boolean {
  const normal = (text: string) => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return a === b || normal(a) === normal(b);
}

export function abridged(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

/** A terminal obeys control characters, and needs a carriage return for each line. */
export function forTerminal(text: string): string {
  const escape = (control: string) => `\\u{${control.charCodeAt(0).toString(16)}}`;
  return text.replace(/[^\P{Cc}\n\t]/gu, escape).replaceAll("\n", "\r\n");
}
