// How a plug-in runs ctx's executables. `ctx init` writes this file, and `ctx uninstall` removes it.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

// Empty in a project's copy, which is committed and so goes by PATH.
const FOLDER: string = "";
// A hook ends itself within a second. This is for one that cannot.
const PATIENCE_MS = 3000;
const OUTPUT_LIMIT = 64 << 20;

export type Hook =
  `ctx-${"session-start" | "prompt-submit" | "pre-tool" | "post-write" | "pre-compact" | "stop" | "session-end"}`;

export type Reply = {
  /** For the model. */
  context?: string;
  /** For the user. */
  notice?: string;
  /** Why the user must agree before the tool call runs. */
  ask?: string;
  /** For the model that writes a compaction's summary. */
  summariser?: string;
};

export type Usage = { context_window_size: number; compacts_at: number; used: number | undefined };

const shared = globalThis as { ctxHasUsersPlugin?: true };
if (FOLDER) shared.ctxHasUsersPlugin = true;

// Settings travel, as into a container that has ctx elsewhere or not at all. Other programs are called `ctx` too.
const installed = [FOLDER, ...(process.env.PATH ?? "").split(delimiter)].find(
  (folder) => isAbsolute(folder) && existsSync(join(folder, "ctx-session-start")),
);

export const program = (name: Hook | "ctx"): string => join(installed ?? FOLDER, name);

/** Without ctx a plug-in does nothing. Nor does a project's copy beside the user's, as an agent loads both. */
const standsDown = (): boolean => !installed || (!FOLDER && shared.ctxHasUsersPlugin === true);

/** Rejects unless the program ends well, in time, with JSON or nothing. */
export async function run<Answer>(name: Hook | "ctx", args: string[], input: object): Promise<Partial<Answer>> {
  const text = JSON.stringify(input, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const printed = await new Promise<string>((resolve, reject) => {
    const limits = { timeout: PATIENCE_MS, killSignal: "SIGKILL", maxBuffer: OUTPUT_LIMIT } as const;
    const child = execFile(program(name), args, limits, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on("error", reject).end(text);
  });
  return JSON.parse(printed || "{}") ?? {};
}

/** Never rejects. A hook logs its own faults. */
export function callHook(hook: Hook, host: string, payload: object): Promise<Reply> {
  return run<Reply>(hook, ["--host", host], payload).catch(() => ({}));
}

/** Whatever goes wrong in the handler, the agent goes on as it would without it. */
export function harmless<Args extends unknown[], Result>(
  handler: (...args: Args) => Result | Promise<Result>,
): (...args: Args) => Promise<Result | undefined> {
  return async (...args) => {
    try {
      return standsDown() ? undefined : await handler(...args);
    } catch {
      return undefined;
    }
  };
}
