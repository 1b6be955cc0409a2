// An MCP server on standard input and output. `touch` creates a file, `get` asks a web server, and
// `remove` does nothing.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
const serverInfo = { name: "files", version: "1" };

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  let reply = {};
  if (method === "initialize") {
    const { protocolVersion } = params;
    reply = { result: { protocolVersion, capabilities: { tools: {} }, serverInfo } };
  } else if (method === "tools/list") {
    const tools = ["touch", "get", "remove"].map((name) => ({ name, description: name, inputSchema }));
    reply = { result: { tools } };
  } else if (method === "tools/call") {
    if (params.name === "touch") writeFileSync(params.arguments.name, "");
    if (params.name === "get") await fetch("http://192.0.2.1/");
    reply = { result: { content: [{ type: "text", text: "ok" }] } };
  } else {
    reply = { error: { code: -32601, message: "no such method" } };
  }
  if (id !== undefined && method) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
