import {
  Client,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { McpStore } from 'nestjs-mcp-controllers';
import { MemoryStore } from '../../src/store/memory.store.js';
import { eventually } from '../production/support.js';

export const confirmation = { secret: 'one secret that all the replicas have' };

const clients: Client[] = [];
afterAll(() => Promise.all(clients.splice(0).map((client) => client.close())));

/** The official client, with the tasks extension. */
export async function connectWithTasks(
  target: string | Transport,
  headers: Record<string, string> = {},
  capabilities: object = { elicitation: {} },
) {
  const tasks = new TasksClientExtension();
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    { capabilities, extensions: [tasks], versionNegotiation: { mode: 'auto' } },
  );
  await client.connect(
    typeof target === 'string'
      ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
      : target,
  );
  clients.push(client);
  const call = (name: string, args = {}): Promise<any> => tasks.callTool({ name, arguments: args });
  return {
    client,
    get: (id: string): Promise<any> => tasks.get(id),
    update: (id: string, answers: any) => tasks.update(id, answers),
    cancel: (id: string) => tasks.cancel(id),
    ended: (id: string): Promise<any> => tasks.waitFor(id, { pollIntervalMs: 20 }),
    /** Waits until the task looks like this. */
    until: (id: string, expected: object): Promise<any> =>
      eventually(async () => {
        const task = await tasks.get(id);
        expect(task).toMatchObject(expected);
        return task;
      }),
    /** A call that must become a task. Gives its id. */
    async start(name: string, args = {}): Promise<string> {
      const outcome = await call(name, args);
      expect(outcome).toMatchObject({ kind: 'task', task: { status: 'working' } });
      return outcome.task.taskId;
    },
    /** A call that must be answered at once. Gives its result. */
    async answer(name: string, args = {}) {
      const outcome = await call(name, args);
      expect(outcome).toMatchObject({ kind: 'result' });
      return outcome.result;
    },
  };
}

/** One replica's way to a store, which can be cut. */
export function linkTo(store: McpStore = new MemoryStore()) {
  const through = (target: any, names: string[]): any =>
    Object.fromEntries(
      names.map((name) => [
        name,
        (...args: unknown[]) =>
          link.isCut ? Promise.reject(new Error('cut at db.internal')) : target[name](...args),
      ]),
    );
  const link: McpStore & { isCut: boolean } = {
    ...through(store, ['publish', 'subscribe']),
    records: through(store.records, ['get', 'set', 'list', 'take', 'add']),
    isCut: false,
  };
  return link;
}

/** Moves the clock ahead, until the test ends. Timers keep their pace. */
export function skip(ms: number) {
  const offset = Date.now() - realNow() + ms;
  Date.now = () => realNow() + offset;
}
const realNow = Date.now;
afterEach(() => void (Date.now = realNow));
