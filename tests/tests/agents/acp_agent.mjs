// An agent that speaks the Agent Client Protocol, and waits for nobody. A prompt is the script that it runs.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { createInterface } from "node:readline";

const answers = new Map();
let count = 0;

const send = (message) => fs.writeSync(1, JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");

function tools(sessionId) {
  const update = (sessionUpdate, fields) =>
    send({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } });
  const ask = (method, params) =>
    new Promise((resolve) => {
      answers.set(++count, resolve);
      send({ id: count, method, params: { sessionId, ...params } });
    });
  const call = async (toolCallId, fields, work) => {
    update("tool_call", { toolCallId, ...fields });
    await work();
    update("tool_call_update", { toolCallId, status: "completed" });
  };
  const sh = (id, command) => call(id, { kind: "execute", rawInput: { command } }, () => execSync(command));
  const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
  return { update, ask, call, sh, say, fs, execSync, here: (name) => `${process.cwd()}/${name}` };
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "session/prompt") {
    const given = tools(params.sessionId);
    await new Function(...Object.keys(given), `return (async () => { ${params.prompt[0].text} })()`)(...Object.values(given));
    send({ id, result: { stopReason: "end_turn" } });
  } else if (method) {
    send({ id, result: { protocolVersion: 1, sessionId: params.sessionId ?? `s${++count}` } });
  } else {
    answers.get(id)(result);
  }
});
