// AG-UI's own client, driven by lines of JSON. Each is one run, with a `text` to add or a `resume` to send.
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

const [url, token] = process.argv.slice(2);
const agent = new HttpAgent({ url, threadId: "t", headers: { Authorization: `Bearer ${token}` } });
let sent = 0;

for await (const line of createInterface({ input: process.stdin })) {
  const { text, resume } = JSON.parse(line);
  if (text) agent.addMessage({ id: `${process.pid}-${++sent}`, role: "user", content: text });
  const events = [];
  const subscriber = { onEvent: ({ event }) => void events.push(event.type) };
  const failure = await agent.runAgent({ resume }, subscriber).then(() => null, String);
  const messages = agent.messages.map(({ role, content }) => [role, content]);
  console.log(JSON.stringify({ events, failure, messages, interrupts: agent.pendingInterrupts }));
}
