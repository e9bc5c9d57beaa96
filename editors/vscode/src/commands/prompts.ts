/** Asking the user. A dismissed prompt throws `CancellationError`, which ends a command quietly. */
import * as vscode from "vscode";
import { describe } from "../support/errors";
import { withoutIcons, withoutLinks } from "../support/text";

/**
 * Parses the text that automation gave, or else asks until `parse` accepts.
 * A menu passes other things in that place, so only a string counts as given.
 */
export async function ask<T>(
  given: unknown,
  options: vscode.InputBoxOptions,
  parse: (text: string) => T,
): Promise<T> {
  if (typeof given === "string") return parse(given);
  const plain = (text: string) => withoutIcons(withoutLinks(text));
  const validateInput = (text: string) => {
    try {
      parse(text);
      return undefined;
    } catch (error) {
      return plain(describe(error));
    }
  };
  const prompt = options.prompt && plain(options.prompt);
  const box = { ...options, prompt, validateInput, ignoreFocusOut: true };
  return parse(answered(await vscode.window.showInputBox(box)));
}

export type Choice<T> = vscode.QuickPickItem & { readonly value: T };

export async function pick<T>(choices: Choice<T>[], title: string, hint?: string): Promise<T> {
  const items = choices.map((choice) => ({
    ...choice,
    label: withoutIcons(choice.label),
    description: choice.description && withoutIcons(choice.description),
    detail: choice.detail && withoutIcons(choice.detail),
  }));
  const options = { title, placeHolder: hint, matchOnDescription: true, ignoreFocusOut: true };
  return answered(await vscode.window.showQuickPick(items, options)).value;
}

/** Shows a warning that must be answered. True if the user chooses `action`. */
export async function confirm(question: string, action: string, detail?: string): Promise<boolean> {
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, action);
  return answer === action;
}

export async function insist(question: string, action: string, detail?: string): Promise<void> {
  if (!(await confirm(question, action, detail))) throw new vscode.CancellationError();
}

function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
