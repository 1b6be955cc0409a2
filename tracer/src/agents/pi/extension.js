// Tells turntrace which turn and tool call pi is in. It does nothing outside a recording.
import { spawn } from "node:child_process";

/** @type {string} */
const TURNTRACE = "turntrace";

/** Set while a copy of this is loaded: pi may have a permanent one beside that of `run`. */
const LOADED = Symbol.for("turntrace.extension");
const shared = /** @type {Record<symbol, unknown>} */ (globalThis);

/**
 * @typedef {{ role: string, stopReason?: string, content: { type: string, text?: string }[] }} Message
 * @typedef {{ getSessionId(): string, getEntries(): { message?: Message }[] }} Session
 * @typedef {{ cwd: string, signal?: AbortSignal, sessionManager: Session }} Context
 * @typedef {{ toolCallId: string, toolName: string, parentToolCallId?: string }} Call
 */

/**
 * Gives what the hook printed, once the mark is stored. It never rejects, because that would block the tool.
 * @param {object} payload
 * @returns {Promise<string>}
 */
function send(payload) {
  return new Promise((resolve) => {
    try {
      let printed = "";
      const hook = spawn(TURNTRACE, ["hook", "pi"], { stdio: ["pipe", "pipe", "ignore"] });
      hook.on("error", () => resolve("")).on("close", () => resolve(printed));
      hook.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
      hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
    } catch {
      resolve("");
    }
  });
}

/** @param {{ on(event: string, handler: (event: any, context: Context) => unknown): void }} pi */
export default function (pi) {
  /** @type {Set<string>} The calls whose arguments were valid, and that have not yet ended. */
  const valid = new Set();
  /** @type {string | undefined} The model's last message, if it is an answer. */
  let answer;
  let again = false;

  /** @type {typeof pi.on} */
  const on = (name, handler) =>
    pi.on(name, (event, context) => ((shared[LOADED] ??= pi) === pi ? handler(event, context) : undefined));

  /** @type {(event: string, context: Context, fields?: object) => Promise<void>} */
  const tell = async (event, { cwd }, fields) => void (await send({ event, cwd, ...fields }));

  /** @param {Call} call */
  const about = ({ toolCallId, toolName, parentToolCallId }) => ({ call: toolCallId, tool: toolName, parent: parentToolCallId });

  on("session_start", (_, context) => tell("start", context));
  on("session_shutdown", () => void delete shared[LOADED]);
  on("before_agent_start", ({ prompt }, context) => {
    const session = context.sessionManager;
    const resumed = session.getEntries().some(({ message }) => message?.role === "assistant");
    [answer, again] = [undefined, false];
    return tell("prompt", context, { prompt, conversation: session.getSessionId(), resumed });
  });
  on("tool_execution_start", (event, context) => tell("before", context, { ...about(event), args: event.args }));
  on("tool_call", ({ toolCallId }) => void valid.add(toolCallId));
  on("tool_execution_end", (event, context) => {
    const ran = event.durationMs !== undefined;
    const blocked = valid.delete(event.toolCallId) && !ran && !context.signal?.aborted;
    return tell("after", context, { ...about(event), ran, blocked });
  });
  on("message_end", (/** @type {{ message: Message }} */ { message }) => {
    if (message.role !== "assistant") return;
    const parts = message.content.filter((part) => part.type === "text");
    answer = message.stopReason === "stop" ? parts.map((part) => part.text).join("\n") : undefined;
  });
  on("agent_before_settle", async ({ entries }) => {
    const objection = await send({ event: "answer", text: answer, again });
    [answer, again] = [undefined, true];
    if (!objection) return;
    const { reason: content } = JSON.parse(objection);
    return { entries: [...entries, { type: "custom_message", customType: "turntrace", content, display: true }], continue: true };
  });
  on("agent_settled", (_, context) => tell("idle", context));
}
