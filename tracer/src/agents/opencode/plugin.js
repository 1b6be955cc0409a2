// Tells turntrace which turn and tool call OpenCode is in. It does nothing outside a recording.
import { spawn } from "node:child_process";

/** @type {string} */
const TURNTRACE = "turntrace";

/**
 * @typedef {{ sessionID: string, callID: string, tool: string }} Call
 * @typedef {{ type: string, text?: string, synthetic?: boolean }} Part
 */

/**
 * Resolves once the mark is stored. It never rejects, because that would deny the tool.
 * @param {object} payload
 * @returns {Promise<void>}
 */
function send(payload) {
  return new Promise((resolve) => {
    try {
      const hook = spawn(TURNTRACE, ["hook", "opencode"], { stdio: ["pipe", "ignore", "ignore"] });
      hook.on("error", () => resolve()).on("close", () => resolve());
      hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
    } catch {
      resolve();
    }
  });
}

/** @param {{ directory: string }} context */
export const Turntrace = async ({ directory }) => {
  /** @type {Set<string>} The sessions of subagents. */
  const subagents = new Set();
  /** @type {Set<string>} The sessions that began here, and in which the model has yet to speak. */
  const fresh = new Set();
  /** @type {Set<string>} The calls that have begun, and not yet ended. */
  const open = new Set();
  /** OpenCode does not wait for a handler of events, so this keeps the marks in order. */
  let queue = Promise.resolve();

  /** @type {(event: string, session: string, fields: object) => Promise<void>} */
  const tell = (event, session, fields) => {
    const subagent = subagents.has(session) ? session : undefined;
    return (queue = queue.then(() => send({ event, subagent, cwd: directory, ...fields })));
  };

  return {
    /** @type {(input: { sessionID: string }, output: { message: { id: string }, parts: Part[] }) => Promise<void>} */
    "chat.message": ({ sessionID }, { message, parts }) => {
      const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
      const conversation = { conversation: sessionID, resumed: !fresh.has(sessionID) };
      return tell("prompt", sessionID, { turn: message.id, prompt, ...conversation });
    },
    /** @type {(input: Call, output: { args?: { task_id?: string } }) => Promise<void>} */
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) => {
      // A subagent of an earlier run is taken up again.
      if (tool === "task" && args?.task_id && args.task_id !== sessionID) subagents.add(args.task_id);
      open.add(callID);
      return tell("before", sessionID, { call: callID, tool, args });
    },
    /** @type {(input: Call, output?: { metadata?: { exit?: number, sessionId?: string } }) => Promise<void>} */
    "tool.execute.after": ({ sessionID, callID, tool }, output) => {
      const { exit, sessionId: started } = output?.metadata ?? {};
      open.delete(callID);
      return tell("after", sessionID, { call: callID, tool, exit, started });
    },
    /** @type {(input: { callID?: string }, output: { env: Record<string, string> }) => Promise<void>} */
    "shell.env": async ({ callID }, { env }) => {
      if (callID) env.TURNTRACE_CALL = callID;
    },
    /** @type {(input: { sessionID: string }, output: { text: string }) => Promise<void>} */
    "experimental.text.complete": ({ sessionID }, { text }) => tell("text", sessionID, { text }),
    /** @type {(input: { event: { type: string, properties: any } }) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {};
      if (type === "session.created" && info) (info.parentID ? subagents : fresh).add(info.id);
      // A fork is a new session, into which the old one's messages are then copied.
      if (type === "message.updated" && info?.role === "assistant") fresh.delete(info.sessionID);
      if (type === "session.idle") await tell("idle", sessionID, {});
      if (type === "message.part.updated" && part?.state?.status === "error") {
        const { callID: call, tool, state } = part;
        const why = { error: state.error, began: open.delete(call) };
        await tell("failed", part.sessionID, { call, tool, args: state.input, ...why });
      }
    },
    /** @type {() => Promise<void>} */
    config: () => tell("start", "", {}),
  };
};
