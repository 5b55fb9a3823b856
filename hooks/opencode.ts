// OpenCode's plug-in for ctx. It only translates: the hooks decide everything.
// `ctx init` writes this file, and `ctx uninstall` removes it.
import { homedir } from "node:os";
import { join } from "node:path";
import type { Config, Hooks, Plugin } from "@opencode-ai/plugin";
import type { Event, Message, Part, Session, TextPart } from "@opencode-ai/sdk";
import { callHook, type Hook, harmless, program, type Reply, type Usage } from "./ctx/bridge.ts";

type Rules = Record<string, string>;
// `ctx init` fills these in: what to do with ctx's commands, and with its MCP tools.
const RULES: { bash: Rules; tools: Rules } = { bash: {}, tools: {} };

// OpenCode's own figures: the most that it keeps free for an answer, and below a limit on input.
const LONGEST_ANSWER = 32_000;
const INPUT_RESERVE = 20_000;
// Of a conversation that is resumed, the hooks get so many last messages. `ctx import` reads the rest.
const RESUMED_MESSAGES = 200;
const PATIENCE_MS = 3000;

// OpenCode sends more than its types say.
type Info = Session & { permission?: { permission: string; action: string }[] };
type Settings = { permission?: Record<string, string | Rules>; compaction?: { auto?: boolean; reserved?: number } };

type Conversation = {
  info: Info;
  /** That of the user, if this is a subagent's. */
  parent?: Conversation;
  isNew: boolean;
  isOpen?: boolean;
  isBusy?: boolean;
  agent?: string;
  model?: string;
  room?: Omit<Usage, "used">;
  used?: number | undefined;
  /** What was said since the last hook that read it. Its history is in a database, which hooks do not open. */
  said: Map<string, { info: Message; parts: Map<string, TextPart> }>;
  undone?: { id: string; time: number } | undefined;
  /** For the model, with the next prompt or result. */
  unsent: string[];
  /** What followed the last compaction. */
  brief?: Promise<Reply> | undefined;
  /** Hooks run one at a time, as events do not wait for them. */
  queue: Promise<unknown>;
};

/** OpenCode obeys the last rule that matches. ctx's go after the user's `*` and before their others. */
function addRules(config: Settings, tools: Rules): void {
  const afterDefault = <Rule>(own: Record<string, Rule>, added: Record<string, Rule>): Record<string, Rule> => {
    const entries = Object.entries(own);
    const fresh = Object.entries(added).filter(([key]) => !(key in own));
    return Object.fromEntries(entries.toSpliced(entries.findIndex(([key]) => key === "*") + 1, 0, ...fresh));
  };
  const listed = (rule: string | Rules = {}): Rules => (typeof rule === "string" ? { "*": rule } : rule);
  const own = config.permission ?? {};
  const [all, bash] = [listed(own["*"])["*"], listed(own.bash)];
  const isLast = Object.keys(own).indexOf("bash") > Object.keys(own).indexOf("*");
  const otherwise = isLast ? (bash["*"] ?? all) : (all ?? bash["*"]);
  const forBash: Record<string, Rules> = otherwise === "deny" ? {} : { bash: afterDefault(bash, RULES.bash) };
  config.permission = Object.assign(afterDefault(own, all === "deny" ? {} : { ...tools, ...forBash }), forBash);
}

export const CtxPlugin: Plugin = async ({ client, directory }) => {
  const conversations = new Map<string, Conversation>();
  let settings: Settings = {};
  let latest: Conversation | undefined;
  const soon = () => ({ signal: AbortSignal.timeout(PATIENCE_MS), throwOnError: true as const });

  function add(info: Info, isNew: boolean): Conversation {
    const known = conversations.get(info.id) ?? { info, isNew, said: new Map(), unsent: [], queue: Promise.resolve() };
    conversations.set(info.id, known);
    return known;
  }

  async function find(id: string): Promise<Conversation> {
    const found = conversations.get(id) ?? add((await client.session.get({ path: { id }, ...soon() })).data, false);
    if (found.info.parentID && !found.parent) {
      const above = await find(found.info.parentID);
      found.parent = above.parent ?? above;
    }
    return found;
  }

  const show = harmless(async ({ notice }: Reply) => {
    if (notice) await client.tui.showToast({ body: { message: notice, variant: "info" }, ...soon() });
  });

  function call(hook: Hook, from: Conversation, fields: object): Promise<Reply> {
    const main = from.parent ?? from;
    const payload = {
      session_id: main.info.id,
      agent_id: from.parent && from.info.id,
      cwd: directory,
      model: from.model,
      context_window: from.room && { ...from.room, used: from.used },
      permission_mode: from.agent === "plan" ? "plan" : "default",
      // `opencode run` lets its conversations ask no questions, also when it attaches to a server.
      scripted:
        process.argv.slice(2).includes("run") ||
        (main.isNew && main.info.permission?.some((rule) => rule.permission === "question" && rule.action === "deny")),
      ...fields,
    };
    const reply = main.queue.then(() => callHook(hook, "opencode", payload));
    main.queue = reply;
    reply.then(show);
    return reply;
  }

  async function tell(hook: Hook, from: Conversation, fields: object): Promise<Reply> {
    const reply = await call(hook, from, fields);
    if (reply.context) from.unsent.push(reply.context);
    return reply;
  }

  function takeRows(from: Conversation): object[] {
    const said = [...from.said].map(([id, { info, parts }]) => ({ id, info, parts: [...parts.values()] }));
    const rows = [{ undone: from.undone }, ...said, { title: from.info.title }];
    // A reply that is under way is sent again once it has ended.
    for (const { id, info } of said) if (info.role === "user" || info.time.completed) from.said.delete(id);
    from.undone = undefined;
    return rows;
  }

  function end(conversation: Conversation, reason: string): Promise<Reply> {
    const { revert } = conversation.info;
    // `/undo` deletes nothing until the next prompt.
    conversation.undone ??= revert && { id: revert.messageID, time: Date.now() };
    conversation.isOpen = false;
    return call("ctx-session-end", conversation, { reason, rows: takeRows(conversation) });
  }

  /** No event tells of `/new`. It shows in a first prompt while the last conversation rests. */
  async function turnTo(next: Conversation): Promise<void> {
    const left = latest !== next && latest?.isOpen && !latest.isBusy ? latest : undefined;
    const fresh = / \(fork #\d+\)$/.test(next.info.title) ? "fork" : left ? "clear" : "startup";
    const source = next.isNew && next.isOpen === undefined ? fresh : "resume";
    latest = next;
    if (left) await end(left, source === "clear" ? "clear" : "resume");
    if (next.isOpen) return;
    const wanted = { path: { id: next.info.id }, query: { limit: RESUMED_MESSAGES }, ...soon() };
    const past = next.isNew ? undefined : await client.session.messages(wanted).catch(() => undefined);
    const small = (part: Part) =>
      part.type === "tool" ? { ...part, state: { ...part.state, attachments: [], output: "" } } : part;
    const rows = past?.data.map(({ info, parts }) => ({
      id: info.id,
      info,
      parts: parts.filter(({ type }) => type !== "file").map(small),
    }));
    next.isOpen = true;
    await tell("ctx-session-start", next, { source, rows: [{ started: next.info.time.created }, ...(rows ?? [])] });
  }

  const briefOf = (conversation: Conversation): Promise<Reply> => {
    conversation.brief ??= call("ctx-session-start", conversation, { source: "compact", rows: takeRows(conversation) });
    return conversation.brief;
  };

  function synthetic({ id, sessionID }: Message, text: string): TextPart {
    // Parts are sorted by id, and this one comes last.
    return { id: `prt_z${id.slice(4)}`, messageID: id, sessionID, type: "text", text, synthetic: true };
  }

  function observe({ type, properties }: Event): unknown {
    if (type === "session.created") return add(properties.info, true);
    if (type === "session.updated")
      return Object.assign(conversations.get(properties.info.id) ?? {}, { info: properties.info });
    const open = (id: string) => [conversations.get(id)].find((found) => found?.isOpen);
    if (type === "message.updated") {
      const [info, found] = [properties.info, open(properties.info.sessionID)];
      found?.said.set(info.id, { info, parts: found.said.get(info.id)?.parts ?? new Map() });
      if (!found || info.role !== "assistant" || info.summary) return;
      const { input, output, reasoning, cache } = info.tokens;
      found.used = input + output + reasoning + cache.read + cache.write || found.used;
    } else if (type === "message.part.updated" && properties.part.type === "text") {
      const { part } = properties;
      open(part.sessionID)?.said.get(part.messageID)?.parts.set(part.id, part);
    } else if (type === "message.removed") {
      const found = conversations.get(properties.sessionID);
      found?.said.delete(properties.messageID);
      if (found) found.undone ??= { id: properties.messageID, time: Date.now() };
    } else if (type === "session.compacted") {
      const found = open(properties.sessionID);
      return found && briefOf(found);
    } else if (type === "session.idle") {
      const found = open(properties.sessionID);
      if (!found) return;
      found.isBusy = false;
      return call("ctx-stop", found, { rows: takeRows(found) });
    }
    return undefined;
  }

  const beforeTool = harmless(async (tool: string, sessionID: string, callID: string, args: object) => {
    if (!["bash", "edit", "multiedit", "write", "apply_patch"].includes(tool)) return undefined;
    return tell("ctx-pre-tool", await find(sessionID), { tool_name: tool, tool_use_id: callID, tool_input: args });
  });

  return {
    config: harmless((config: Config) => {
      settings = config as Settings;
      // Another program's server may have the name.
      const isOwn = !config.mcp?.ctx;
      if (isOwn) config.mcp = { ...config.mcp, ctx: { type: "local", command: [program("ctx"), "mcp"] } };
      addRules(settings, isOwn ? RULES.tools : {});
      // These two can write, and a tool's server is not told of plan mode.
      const plan = (config.agent?.plan ?? {}) as Settings;
      if (isOwn && typeof plan.permission !== "string") {
        plan.permission = { ctx_record: "deny", ctx_work: "deny", ...plan.permission };
        Object.assign(config, { agent: { ...config.agent, plan } });
      }
      const accepted = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode/ctx-rules.md");
      config.instructions = [...new Set([...(config.instructions ?? []), accepted])];
    }),

    event: harmless(async ({ event }) => {
      await observe(event);
    }),

    // OpenCode stores a command's template as if the user had typed it.
    "command.execute.before": harmless(({ command, arguments: args }, { parts }) => {
      const template = parts.find((part) => part.type === "text");
      if (template) template.metadata = { ...template.metadata, ctxTyped: `/${command} ${args}` };
    }),

    "chat.message": harmless(async ({ sessionID }, { message, parts }) => {
      const conversation = await find(sessionID);
      conversation.agent = message.agent;
      if (conversation.parent) {
        if (conversation.isNew) await tell("ctx-session-start", conversation, { hook_event_name: "SubagentStart" });
        conversation.isNew = false;
      } else {
        await turnTo(conversation);
        conversation.isBusy = true;
        const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? [part] : []));
        const prompt = typed.map(({ text, metadata }) => metadata?.ctxTyped ?? text).join("\n");
        await tell("ctx-prompt-submit", conversation, { prompt, prompt_id: message.id, rows: takeRows(conversation) });
      }
      if (conversation.unsent.length) parts.push(synthetic(message, conversation.unsent.splice(0).join("\n")));
    }),

    "chat.params": harmless(async ({ sessionID, agent, model, message }) => {
      // Titles and summaries may be another model's work.
      if (agent !== message.agent) return;
      const { context, input, output }: typeof model.limit & { input?: number } = model.limit;
      const answer = Math.min(output, LONGEST_ANSWER) || LONGEST_ANSWER;
      const { auto, reserved = Math.min(INPUT_RESERVE, answer) } = settings.compaction ?? {};
      const compacts_at = auto === false ? input || context : input ? input - reserved : context - answer;
      const room = context ? { context_window_size: context, compacts_at } : undefined;
      Object.assign(await find(sessionID), { agent, model: model.id, room });
    }),

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const reply = await beforeTool(tool, sessionID, callID, args);
      // A plug-in cannot ask the user, so the call is refused with the reason.
      if (reply?.ask) throw new Error(reply.ask);
    },

    "tool.execute.after": harmless(async ({ tool, sessionID, callID, args }, result) => {
      const conversation = await find(sessionID);
      // An MCP tool's result has blocks in place of an output.
      const { content } = result as { content?: { type: string; text?: string }[] };
      const tool_response = { metadata: result.metadata, output: result.output ?? content?.map(({ text }) => text) };
      await tell("ctx-post-write", conversation, {
        tool_name: tool,
        tool_use_id: callID,
        tool_input: args,
        tool_response,
      });
      const text = conversation.unsent.splice(0).join("\n");
      if (text && content) content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    }),

    "shell.env": harmless(async ({ sessionID }, { env }) => {
      // With no conversation, it is the user's own terminal in the app, which no model reads.
      if (!sessionID) return void Object.assign(env, { OPENCODE: "0" });
      const conversation = await find(sessionID);
      const main = conversation.parent ?? conversation;
      Object.assign(env, { CTX_OPENCODE_SESSION: main.info.id, CTX_OPENCODE_AGENT: main.agent ?? "" });
    }),

    "experimental.session.compacting": harmless(async ({ sessionID }, { context }) => {
      const conversation = await find(sessionID);
      if (conversation.parent) return;
      await turnTo(conversation);
      const { summariser } = await call("ctx-pre-compact", conversation, { rows: takeRows(conversation) });
      Object.assign(conversation, { brief: undefined, used: undefined });
      if (summariser) context.push(summariser);
    }),

    // No prompt follows an automatic compaction, so the brief is set beside the summary in each request.
    "experimental.chat.messages.transform": harmless(async (_, { messages }) => {
      const summary = messages.findLast(({ info }) => info.role === "assistant" && info.summary && !info.error)?.info;
      const opening = summary?.role === "assistant" && messages.find(({ info }) => info.id === summary.parentID);
      if (!opening) return;
      const conversation = await find(opening.info.sessionID);
      const { context } = conversation.isOpen ? await briefOf(conversation) : {};
      if (context) opening.parts = [...opening.parts, synthetic(opening.info, context)];
    }),

    dispose: harmless(async () => {
      await Promise.all([...conversations.values()].filter(({ isOpen }) => isOpen).map((open) => end(open, "exit")));
    }),
  } satisfies Hooks;
};
