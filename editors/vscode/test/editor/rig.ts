/**
 * Installs runa.vsix in code-server, opens that in Chromium, and runs suite.ts in its extension host.
 *
 * The suite is an extension of its own, so the installed package is what gets tested. It is not run
 * in the editor's test mode, which refuses to show dialogs. Arguments select scenarios by name.
 */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { EXTENSION, lineFrom, serve, TOOLS, writeFiles } from "../support/programs";
import { ALL_PASSED, type Plan, PLAN_VARIABLE, RELOAD } from "./plan";

const SILENCE_TIMEOUT_MS = 150_000;

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "workbench.hover.delay": 60_000,
  "files.autoSave": "off",
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "json.schemaDownload.enable": false,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "extensions.supportNodeGlobalNavigator": true,
};

function onPath(name: string): string {
  const found = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
  if (!found) throw new Error(`${name} is not on PATH. \`make test-editors\` installs it.`);
  return found;
}

function prepare(home: string): void {
  writeFiles(home, {
    "user/User/settings.json": JSON.stringify(SETTINGS),
    "runa.code-workspace": JSON.stringify({
      folders: [{ path: "my prôject" }, { path: "other" }],
      settings: { "runa.address": "127.0.0.1:4747" }, // must not count before there is trust
    }),
    "other/notes.txt": "",
    // The editor takes its environment from a login shell.
    ".profile": `export PATH="${TOOLS}:$PATH"\n`,
    // The language server is found in .venv and leaves a trace; the adapter is found on PATH.
    "my prôject/.venv/bin/runa-lsp": `#!/bin/sh\necho "$@" >> "$0.log"\nexec "${TOOLS}/runa-lsp" "$@"\n`,
  });
  writeFiles(__dirname, {
    "package.json": JSON.stringify({
      name: "suite",
      publisher: "runa",
      version: "0.0.0",
      engines: { vscode: "^1.96.0" },
      main: "suite.js",
      activationEvents: ["onStartupFinished"],
      extensionKind: ["workspace"],
      capabilities: { untrustedWorkspaces: { supported: true } },
    }),
  });
  fs.mkdirSync(`${__dirname}/logs`, { recursive: true });
  fs.symlinkSync(`${__dirname}/logs`, `${home}/user/logs`);
  fs.mkdirSync(`${home}/extensions`);
  fs.symlinkSync(__dirname, `${home}/extensions/runa.suite-0.0.0`);
}

function startCodeServer(home: string, plan: Plan): ChildProcess {
  // The `code-server` script mangles its arguments, so its entry point is run directly.
  const prefix = path.resolve(fs.realpathSync(onPath("code-server")), "../..");
  const node = path.join(prefix, "bin/node");
  const common = [
    path.join(prefix, "share/code-server/out/node/entry.js"),
    ...["--user-data-dir", `${home}/user`, "--extensions-dir", `${home}/extensions`],
    ...["--disable-telemetry", "--disable-update-check"],
  ];
  const env = {
    HOME: home,
    PATH: process.env.PATH,
    SHELL: "/bin/sh",
    LANG: "C.UTF-8",
    EXTENSIONS_GALLERY: "{}",
    [PLAN_VARIABLE]: JSON.stringify(plan),
  };
  execFileSync(node, [...common, "--install-extension", `${EXTENSION}/runa.vsix`], { env });
  const serving = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"];
  return spawn(node, [...common, ...serving], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
}

async function main(cleanUp: (step: () => unknown) => void): Promise<boolean> {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "runa-vscode-")));
  cleanUp(() => fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  prepare(home);

  const image = await serve("runa", `${home}/my prôject`);
  cleanUp(image.stop);

  const reports = createServer().listen(0, "127.0.0.1");
  cleanUp(() => reports.close());
  await once(reports, "listening");

  const browser = await chromium.launchPersistentContext(`${home}/chromium`, {
    executablePath: onPath("chromium"),
    viewport: { width: 1280, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
    handleSIGINT: false,
    args: [
      "--remote-debugging-port=0",
      "--disable-gpu",
      "--disable-software-rasterizer",
      "--disable-background-networking",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  cleanUp(() => browser.close());

  const server = startCodeServer(home, {
    reportPort: (reports.address() as AddressInfo).port,
    browserPort: parseInt(fs.readFileSync(`${home}/chromium/DevToolsActivePort`, "utf8")),
    address: image.address,
    only: process.argv.slice(2).filter((argument) => argument !== "--pictures"),
    pictures: process.argv.includes("--pictures"),
  });
  // Its process group holds the extension host, and every program that the suite starts.
  cleanUp(() => server.pid && process.kill(-server.pid, "SIGKILL"));
  const [, address = ""] = await lineFrom(server, /listening on http:\/\/([\d.:]+)/);

  const query = new URLSearchParams({ workspace: `${home}/runa.code-workspace` });
  const page = browser.pages()[0] ?? (await browser.newPage());
  const log = fs.createWriteStream(`${__dirname}/logs/console.log`);
  page.on("console", (message) => log.write(`${message.text()}\n`));
  let last = "";
  do {
    const started = once(reports, "connection", {
      signal: AbortSignal.timeout(SILENCE_TIMEOUT_MS),
    });
    if (last === "")
      await page.goto(`http://${address}/?${query.toString()}`, { waitUntil: "commit" });
    const [suite] = (await started.catch(async () => {
      await page.screenshot({ path: `${__dirname}/failure.png` });
      throw new Error(`The suite did not start. See the logs and failure.png in ${__dirname}.`);
    })) as [Socket];
    suite.setTimeout(SILENCE_TIMEOUT_MS, () => suite.destroy(new Error("The suite hangs.")));
    for await (const line of createInterface(suite)) console.log((last = line));
  } while (last === RELOAD);
  return last === ALL_PASSED;
}

const steps: (() => unknown)[] = [];
const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
void Promise.race([main((step) => steps.unshift(step)), interrupted.then(() => false)])
  .catch((error: unknown) => console.error(error))
  .then(async (passed) => {
    for (const step of steps) await Promise.resolve().then(step).catch(console.error);
    process.exit(passed ? 0 : 1);
  });
