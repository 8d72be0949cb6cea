// Follows a run over a websocket, from its first event to its last.
// Usage: node watch.mjs RUN_ID
import { setTimeout as sleep } from "node:timers/promises";
// A browser, or Node 22 and later, has a WebSocket of its own that works the same way.
import WebSocket from "ws";

const { TUTTI_URL = "http://127.0.0.1:7420", TUTTI_TOKEN } = process.env;
const events = `${TUTTI_URL.replace(/^http/, "ws")}/v1/runs/${process.argv[2]}/events`;
// A browser cannot set headers on a websocket, so the token travels as a subprotocol.
const protocols = ["tutti", `tutti.token.${Buffer.from(TUTTI_TOKEN).toString("base64url")}`];

let last = 0;
for (let failures = 0; failures < 5; failures++) {
  // With `after`, a new connection misses no event and repeats none.
  const socket = new WebSocket(`${events}?after=${last}`, protocols);
  socket.onerror = ({ message }) => console.error(message);
  socket.onmessage = (message) => {
    const { seq, type, data } = JSON.parse(message.data);
    console.log(seq, type, JSON.stringify(data));
    last = seq;
    failures = 0;
  };
  const { code } = await new Promise((resolve) => socket.addEventListener("close", resolve));
  if (code === 1000) process.exit(0);
  await sleep(1000);
}
process.exit(1);
