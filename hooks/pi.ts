// Pi's extension for ctx. It only translates: the hooks and `ctx shim` decide everything.
// `ctx init` writes this file, and `ctx uninstall` removes it.
import type {
  CompactionEntry,
  CompactionResult,
  ContextEvent,
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { callHook, type Hook, harmless, type Reply, run, type Usage } from "./ctx/bridge.ts";

type Native = ContextEvent["messages"][number];
type Content = Extract<Native, { role: "user" | "assistant" }>["content"];
type Message = {
  role: "user" | "assistant";
  text?: string;
  notice?: boolean;
  calls?: { id: string; tool: string; input: object }[];
  results?: { id: string; text: string; failed: boolean }[];
};

const DEFAULT_RESERVE = 16_384;
const BYTES_A_TOKEN = 4;
const BESIDE_TALK = "after an instant compaction";

const textOf = (content: Content, image: string[] = []): string =>
  typeof content === "string"
    ? content
    : content.flatMap((block) => (block.type === "text" ? block.text : block.type === "image" ? image : [])).join("\n");

/** The messages behind a summary of ctx's. */
const keptIn = (entry?: CompactionEntry): Message[] | undefined =>
  (entry?.details as { ctx?: Message[] } | undefined)?.ctx;

function neutral(message: Native): Message[] {
  const image = ["[image left out]"];
  const notice = (text: string): Message[] => [{ role: "user", text, notice: true }];
  switch (message.role) {
    case "user":
      return [{ role: "user", text: textOf(message.content, image) }];
    case "assistant": {
      const blocks = message.content.filter((block) => block.type === "toolCall");
      const calls = blocks.map(({ id, name, arguments: input }) => ({ id, tool: name, input }));
      return [{ role: "assistant", text: textOf(message.content), calls }];
    }
    case "toolResult": {
      const result = { id: message.toolCallId, text: textOf(message.content, image), failed: message.isError };
      return [{ role: "user", results: [result] }];
    }
    case "custom": {
      const text = textOf(message.content, image);
      // Of ctx's own words only a whole brief stays, as it is all that the window has of earlier conversations.
      const isSpent =
        message.customType === "ctx" && (message.details === BESIDE_TALK || !text.includes("<ctx-brief>"));
      return isSpent ? [] : notice(text);
    }
    case "bashExecution":
      return message.excludeFromContext ? [] : notice(`The user ran: ${message.command}\n${message.output}`);
    case "branchSummary":
    case "compactionSummary":
      return notice(message.summary);
    default:
      return [];
  }
}

/** Pi's own choice of what to keep, but never without the results that the model has yet to read. */
function cut({ preparation, branchEntries }: SessionBeforeCompactEvent): { firstKeptEntryId: string; older: Native[] } {
  const older = [...preparation.messagesToSummarize, ...preparation.turnPrefixMessages];
  const last = branchEntries.findLast((entry) => entry.type === "message" && entry.message.role === "assistant");
  const place = last?.type === "message" ? older.indexOf(last.message) : -1;
  return last && place >= 0 && older[place + 1]?.role === "toolResult"
    ? { firstKeptEntryId: last.id, older: older.slice(0, place) }
    : { firstKeptEntryId: preparation.firstKeptEntryId, older };
}

export default function (pi: ExtensionAPI): void {
  // What was typed and has yet to reach the model, and what the hooks said that Pi has yet to store.
  let inputs: InputEvent[] = [];
  let unstored: string[] = [];
  let closingWords = "";

  function usage(ctx: ExtensionContext): Usage | undefined {
    const { tokens, contextWindow } = ctx.getContextUsage() ?? {};
    const { enabled, reserveTokens, modelOverrides } = pi.getSettings().compaction ?? {};
    const ofModel = modelOverrides?.[`${ctx.model?.provider}/${ctx.model?.id}`]?.reserveTokens;
    const reserve = enabled === false ? 0 : (ofModel ?? reserveTokens ?? DEFAULT_RESERVE);
    if (!contextWindow) return undefined;
    return { context_window_size: contextWindow, compacts_at: contextWindow - reserve, used: tokens ?? undefined };
  }

  async function call(hook: Hook, ctx: ExtensionContext, fields: object, details?: string): Promise<Reply> {
    const reply = await callHook(hook, "pi", {
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      model: ctx.model?.id,
      context_window: usage(ctx),
      scripted: !ctx.hasUI,
      ...fields,
    });
    if (reply.notice) ctx.ui.notify(reply.notice, "info");
    if (reply.context) {
      unstored.push(reply.context);
      pi.sendMessage({ customType: "ctx", content: reply.context, display: false, details }, { triggerTurn: false });
    }
    return reply;
  }

  async function compact(e: SessionBeforeCompactEvent, ctx: ExtensionContext): Promise<CompactionResult | undefined> {
    const { tokensBefore, previousSummary, settings } = e.preparation;
    const { firstKeptEntryId, older } = cut(e);
    const previous = e.branchEntries.findLast((entry) => entry.type === "compaction");
    const summarised: Message[] = previousSummary ? [{ role: "user", text: previousSummary, notice: true }] : [];
    const earlier = keptIn(previous) ?? summarised;
    const active = pi.getActiveTools();
    const tools = JSON.stringify(pi.getAllTools().filter(({ name }) => active.includes(name)));
    type Summary = { summary: string; messages: Message[] };
    const { summary, messages } = await run<Summary>("ctx", ["shim", "summarise"], {
      session: ctx.sessionManager.getSessionId(),
      trigger: e.reason === "manual" ? "manual" : "auto",
      instructions: e.customInstructions,
      // After an overflow, the window has proved smaller than Pi believes.
      point: Math.min(usage(ctx)?.compacts_at ?? 0, e.reason === "overflow" ? tokensBefore : Infinity),
      fixed: settings.keepRecentTokens + Math.round((ctx.getSystemPrompt().length + tools.length) / BYTES_A_TOKEN),
      messages: [...earlier, ...older.flatMap(neutral)],
    });
    if (typeof summary !== "string" || !summary) return undefined;
    // The next compaction starts from the messages, so that they can fade one by one.
    return { summary, firstKeptEntryId, tokensBefore, details: { ctx: messages } };
  }

  pi.on(
    "session_start",
    harmless(async ({ reason }, ctx) => {
      if (reason === "reload") return;
      const hasPast = ctx.sessionManager.getBranch().some((entry) => entry.type === "message");
      const source = { startup: hasPast ? "resume" : "startup", new: "clear", resume: "resume", fork: "fork" }[reason];
      await call("ctx-session-start", ctx, { source });
    }),
  );

  pi.on(
    "input",
    harmless((input) => {
      inputs.push(input);
    }),
  );

  // Unlike `before_agent_start`, this also comes for what is typed during a turn.
  pi.on(
    "message_start",
    harmless(async ({ message }, ctx) => {
      if (message.role !== "user") return;
      const text = textOf(message.content);
      const input = inputs.find((one) => one.text === text) ?? inputs.find((one) => one.text.startsWith("/"));
      inputs = inputs.filter((other) => other !== input);
      const [prompt, scripted] = [input?.text ?? text, input?.source === "extension"];
      // Pi stores a template's text, or an extension's, as if the user had typed it.
      if (scripted || prompt !== text) pi.appendEntry("ctx-prompt", { prompt, scripted });
      closingWords = "";
      await call("ctx-prompt-submit", ctx, { prompt: scripted ? "" : prompt });
    }),
  );

  // Pi stores a message only at the end of a step, and the model should have it at this one.
  pi.on(
    "context",
    harmless(({ messages }) => {
      const stored = messages.flatMap((message) => (message.role === "custom" ? [message.content] : []));
      const fresh = unstored.filter((content) => !stored.includes(content));
      unstored = [];
      const added = fresh.map(
        (content): Native => ({ role: "custom", customType: "ctx", content, display: false, timestamp: Date.now() }),
      );
      return added.length ? { messages: [...messages, ...added] } : undefined;
    }),
  );

  pi.on(
    "tool_call",
    harmless(async ({ toolName, toolCallId, input }, ctx) => {
      if (!["bash", "edit", "write"].includes(toolName)) return undefined;
      const subject = String("command" in input ? input.command : "path" in input ? input.path : toolName);
      const { ask } = await call("ctx-pre-tool", ctx, {
        tool_name: toolName,
        tool_use_id: toolCallId,
        tool_input: input,
      });
      if (!ask) return undefined;
      const agrees = ctx.hasUI && (await ctx.ui.confirm(ask, subject).catch(() => false));
      return agrees ? undefined : { block: true, reason: `${ask} The user has not agreed.` };
    }),
  );

  pi.on(
    "tool_result",
    harmless(async ({ toolName, toolCallId, input, content, isError }, ctx) => {
      const tool_response = { content: textOf(content), isError };
      await call("ctx-post-write", ctx, {
        tool_name: toolName,
        tool_use_id: toolCallId,
        tool_input: input,
        tool_response,
      });
      return undefined;
    }),
  );

  pi.on(
    "message_end",
    harmless(({ message }) => {
      if (message.role === "assistant") closingWords = message.stopReason === "stop" ? textOf(message.content) : "";
      return undefined;
    }),
  );

  pi.on(
    "agent_settled",
    harmless(async (_, ctx) => {
      inputs = [];
      // With a file, the hook reads them there.
      const last_assistant_message = ctx.sessionManager.getSessionFile() ? "" : closingWords;
      await call("ctx-stop", ctx, { last_assistant_message });
    }),
  );

  pi.on(
    "session_before_compact",
    harmless(async (e, ctx) => {
      const compaction = await compact(e, ctx);
      return compaction && { compaction };
    }),
  );

  pi.on(
    "session_compact",
    harmless(async ({ compactionEntry }, ctx) => {
      const isInstant = keptIn(compactionEntry) !== undefined;
      unstored = [];
      // Only now is it certain that the summary is not ctx's.
      if (!isInstant) await call("ctx-pre-compact", ctx, {});
      await call("ctx-session-start", ctx, { source: "compact" }, isInstant ? BESIDE_TALK : undefined);
    }),
  );

  pi.on(
    "session_shutdown",
    harmless(async ({ reason }, ctx) => {
      if (reason === "reload") return;
      await call("ctx-session-end", ctx, {
        reason: { quit: "exit", new: "clear", resume: "resume", fork: "resume" }[reason],
      });
    }),
  );
}
