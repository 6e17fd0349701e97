// Play one episode with the TypeScript SDK, and print the receipt.
// Usage: typescript_sdk.cjs URL, or: typescript_sdk.cjs COMMAND ARGUMENT...
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ToolListChangedNotificationSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main(target, ...args) {
  const client = new Client({ name: "typescript", version: "1" });
  const told = new Promise((done) => client.setNotificationHandler(ToolListChangedNotificationSchema, done));
  await client.connect(
    args.length
      ? new StdioClientTransport({ command: target, args })
      : new StreamableHTTPClientTransport(new URL(target)),
  );
  const call = async (name, values) =>
    JSON.parse((await client.callTool({ name, arguments: values })).content[0].text);

  const task = await call("start_task", { task_id: "486ea46224d1" });
  await told;
  await client.listTools();
  let table = await call("get_data", { tool_universe_id: task.tool_universe_id });
  for (const [key_name, value] of [["play_speed", 31], ["play_dribble", 53], ["play_passing", 32]]) {
    table = await call("select_data_equal_to", { data_label: table.handle, key_name, value });
  }
  const [answer] = await call("get_team_name", { data_label: table.handle, n: 1 });
  console.log(JSON.stringify(await call("submit_answer", { answer })));
  await client.close();
}

main(...process.argv.slice(2));
