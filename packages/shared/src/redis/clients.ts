import { Cluster, type ClusterNode, type ClusterOptions, Command, Redis, type RedisOptions } from "ioredis";
import { breakWhenSilent } from "./watchdog.ts";

/** Emitted when a client is back after a break, in which Redis may have lost its last writes. */
export const REJOINED = "rejoined";

export const retryDelay = (attempt: number): number => Math.min(attempt * 50, 500);

/** Past this, Redis can work on one part of a busy turn while the process makes the next. */
const MOST_HELD_BYTES = 24 * 1024;

/** A connection to one server. BullMQ makes its own by `duplicate`, so they are watched too. */
export class ServerClient extends Redis {
  constructor(options: RedisOptions) {
    super({ ...options, replyMapping: "legacy" });
    breakWhenSilent(this);
    this.once("ready", () => this.on("ready", () => this.emit(REJOINED)));
  }

  override duplicate(override?: RedisOptions): Redis {
    return new ServerClient({ ...this.options, ...override });
  }

  /** Sends the commands of one turn of the event loop in one write, which Redis then syncs to disk once. */
  override sendCommand(command: Command, stream?: Parameters<Redis["sendCommand"]>[1]): unknown {
    const socket = this.stream;
    if (socket && !socket.writableCorked) {
      socket.cork();
      setImmediate(() => socket.uncork());
    } else if (socket && socket.writableLength > MOST_HELD_BYTES) {
      socket.uncork();
      socket.cork();
    }
    return super.sendCommand(command, stream);
  }
}

export class ClusterClient extends Cluster {
  private readonly seeds: ClusterNode[];

  constructor(seeds: ClusterNode[], options: ClusterOptions) {
    super(seeds, { ...options, redisOptions: { ...options.redisOptions, replyMapping: "legacy" } });
    this.seeds = seeds;
    // A node is connected to only when a command needs it, so one that is ready later on has come back or taken over.
    this.on("+node", (node: Redis) => {
      breakWhenSilent(node);
      node.once("ready", () => this.emit(REJOINED));
    });
  }

  override duplicate(_seeds?: ClusterNode[], override?: ClusterOptions): Cluster {
    return new ClusterClient(this.seeds, { ...this.options, ...override });
  }

  /** Left to itself ioredis publishes through any node, and a channel's messages overtake each other. */
  override sendCommand(...[command, ...rest]: Parameters<Cluster["sendCommand"]>): unknown {
    if (command.name === "publish") command.getSlot = () => new Command("get", command.args.slice(0, 1)).getSlot();
    return super.sendCommand(command, ...rest);
  }
}

export const mastersOf = (redis: Redis | Cluster): Redis[] =>
  redis instanceof Cluster ? redis.nodes("master") : [redis];

/** A connection of its own for subscriptions. Any node of a cluster hears them all, so it moves on from one that fails. */
export function subscriberOf(redis: Redis | Cluster): Redis {
  if (!(redis instanceof Cluster)) return redis.duplicate({ autoResubscribe: false });
  const anyNode = (): RedisOptions => {
    const nodes = redis.nodes("master");
    const node = nodes[Math.floor(Math.random() * nodes.length)];
    return node ? { host: node.options.host, port: node.options.port } : {};
  };
  const options = { ...redis.options.redisOptions, ...anyNode(), autoResubscribe: false, retryStrategy: retryDelay };
  const subscriber = new ServerClient(options);
  return subscriber.on("close", () => Object.assign(subscriber.options, anyNode()));
}
