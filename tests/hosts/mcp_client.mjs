// Lists and calls the tools of `ctx mcp` with the official TypeScript client, and prints what it got as JSON.
//
//   node mcp_client.mjs CLIENTS legacy|auto '[["search", {"query": "login"}]]'
//
// CLIENTS is the npm prefix that holds the client. `legacy` begins with `initialize`, `auto` with `server/discover`.

import { createRequire } from "node:module";
import { join } from "node:path";

const [clients, mode, calls] = process.argv.slice(2);
const require = createRequire(join(clients, "package.json"));
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const client = new Client({ name: "ctx-tests", version: "1.0.0" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command: "ctx", args: ["mcp"], env: process.env }));
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: args }));
}
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools, results }));
await client.close();
