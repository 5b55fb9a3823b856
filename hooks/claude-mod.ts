// Claude Code's mod for instant compaction and the scribe. It only translates: `ctx shim` decides everything.
import type { EngineInterface, Register, SessionCompactInput, SessionMessage } from "claude-code";

const CTX = "ctx";
const PATIENCE_MS = 3000;
let program = CTX;

type Message = {
  role: SessionMessage["role"];
  text: string;
  calls: { id: string; tool: string; input: Record<string, unknown> }[];
  results: { id: string; text: string; failed: boolean }[];
};
type Compaction = { messages?: (Message | { keep: number })[] };
type Question = { prompt: string; ticket: unknown } | null;

async function ctx<Answer>($: EngineInterface, action: string, request: object): Promise<Answer> {
  const init = { stdin: JSON.stringify(request, wellFormed), timeoutMs: PATIENCE_MS };
  const { exitCode, stdout, stderr } = await $.process.run([program, "shim", action], init);
  if (exitCode !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

// An output that was cut inside an emoji has half a character, which is not Unicode.
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\uFFFD") : value;
}

function neutral({ role, text, toolUses, toolResults = [], handle }: SessionMessage): Message & { id?: string } {
  const calls = toolUses.map(({ tool_use_id, tool, input }) => ({ id: tool_use_id, tool, input }));
  const results = toolResults.map(({ tool_use_id, text, isError }) => ({ id: tool_use_id, text, failed: isError }));
  return { id: handle, role, text, calls, results };
}

function native({ role, text, calls, results }: Message): SessionMessage {
  const toolUses = calls.map(({ id, tool, input }) => ({ tool_use_id: id, tool, input }));
  const toolResults = results.map(({ id, text, failed }) => ({ tool_use_id: id, text, isError: failed }));
  return { role, text, toolUses, toolResults };
}

async function compact($: EngineInterface, e: SessionCompactInput): Promise<SessionMessage[] | undefined> {
  const { window, breakdown } = (await $.session.usage({ breakdown: "summary" })).context;
  const fixed = (breakdown?.categories ?? []).filter(({ kind, name }) => kind === "used" && name !== "Messages");
  const { messages } = await ctx<Compaction>($, "compact", {
    session: await $.session.id(),
    trigger: { manual: "manual", plugin: "manual", auto: "auto", precompute: "ahead" }[e.trigger],
    instructions: e.instructions,
    point: Math.round(breakdown?.autoCompactThreshold ?? window),
    fixed: Math.round(fixed.reduce((sum, { tokens }) => sum + tokens, 0)),
    messages: e.messages.map(neutral),
  });
  return messages?.flatMap((message) => ("keep" in message ? (e.messages[message.keep] ?? []) : native(message)));
}

async function scribe($: EngineInterface, seconds: number): Promise<void> {
  const session = await $.session.id();
  const warm = (await $.session.usage()).promptCache?.isWarm ?? false;
  const question = await ctx<Question>($, "ask", { session, warm, seconds });
  if (!question) return;
  const reply = await $.model.fork({ prompt: question.prompt });
  const usage = "usage" in reply ? reply.usage : undefined;
  const tokens = usage && {
    input: usage.input_tokens + usage.cache_creation_input_tokens,
    cached: usage.cache_read_input_tokens,
    output: usage.output_tokens,
  };
  await ctx($, "answer", { session, ticket: question.ticket, text: reply.isAnswered ? reply.text : "", tokens });
}

// The settings may be shared with a machine that has ctx elsewhere.
async function announce($: EngineInterface): Promise<void> {
  for (program of [CTX, "ctx"]) {
    if (await ctx($, "loaded", {}).then(() => true, ignore)) return;
  }
  program = CTX;
}

// Whatever goes wrong, Claude Code goes on as it would without the mod.
const ignore = (): undefined => undefined;

export const register: Register = (on) => {
  on("session.start", ($, e, next) => {
    announce($).catch(ignore);
    return next(e);
  });

  on("session.compact", async ($, e, next) => {
    const messages = e.agentId === undefined ? await compact($, e).catch(ignore) : undefined;
    if (!messages) return next(e);
    return e.trigger === "precompute" ? { skip: "ctx needs no summary" } : { messages };
  });

  on("turn.complete", ($, e, next) => {
    if (e.agentId === undefined && e.reason === "answer") scribe($, e.durationMs / 1000).catch(ignore);
    return next(e);
  });
};
