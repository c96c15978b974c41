// The official TypeScript client, as a model would use it: after a failure that it cannot read, it tries again.
// Arguments: the folder that holds node_modules, then the server's command. Each line of input is a call.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [home, command, ...args] = process.argv.slice(2);
const require = createRequire(`${home}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "model", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
await client.listTools();
for await (const line of createInterface({ input: process.stdin })) {
  const call = () => client.callTool(JSON.parse(line));
  console.log(JSON.stringify(await call().catch(call).catch((error) => ({ thrown: error.message }))));
}
await client.close();
