import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  askForUpload,
  atOnce,
  cancelAll,
  connectTo,
  countOf,
  expect,
  inLanes,
  MIB,
  startTask,
  TASKS,
  upload,
} from './requests.js';

const start = (caller, name, nonce) =>
  caller.modern('tools/call', { name, arguments: nonce && { nonce }, _meta: TASKS });
const poll = (caller, { result: { taskId } }) =>
  caller.modern('tasks/get', { taskId, _meta: TASKS });
const letEnd = (caller, nonce) => caller.post('/signals', { nonce });

/** The task's last status, or the error of the poll that no longer finds it. */
async function outcomeOf(caller, task) {
  for (let count = 0; count < 300; count++) {
    const { result, error } = await poll(caller, task);
    if (result && result.status !== 'working')
      return result.result?.isError ? 'tool error' : result.status;
    if (/not found/.test(error?.message)) return 'not found';
    await sleep(200);
  }
  return 'working';
}

/** These use the store, so they run on each of them, one after the other. */
export const STORE_KINDS = {
  async 'polls of 300 queued jobs whose status is 1 MB'(newCaller) {
    const caller = newCaller();
    for (let round = 0; round < 3; round++) {
      const jobs = (await inLanes(100, 4, () => start(caller, 'export'))).filter(
        ({ result }) => result.taskId,
      );
      // A caller whose share is full gets the job's first result in place of a task.
      if (round === 0) assert.equal(jobs.length, 100);
      const statuses = await inLanes(
        jobs.length,
        2,
        async (index) => (await poll(caller, jobs[index])).result?.status,
      );
      assert.deepEqual(
        statuses.filter((status) => status !== 'completed'),
        [],
      );
    }
  },

  async 'tasks of ten users that end at once with 1 MB each'(newCaller, { isShared }) {
    const callers = Array.from({ length: 10 }, newCaller);
    // The memory store keeps each result in this process, within limits.maxTaskBytes.
    const count = isShared ? 100 : 30;
    const tasks = await atOnce(count, (index) => start(callers[index % 10], 'rows_later', 'all'));
    expect(tasks, /"taskId"/);
    await letEnd(callers[0], 'all');
    const outcomes = await inLanes(count, 2, (index) =>
      outcomeOf(callers[index % 10], tasks[index]),
    );
    assert.deepEqual(new Set(outcomes), new Set(['completed']));
  },

  async 'twenty tasks at once, from each of two API keys with no subject'(newCaller) {
    const keys = [newCaller(), newCaller()].map((caller) =>
      Object.assign(caller, { tenant: `key-${caller.number}` }),
    );
    const all = await atOnce(2, (index) => atOnce(20, () => startTask(keys[index])));
    for (const [index, answers] of all.entries()) {
      assert.equal(countOf(answers, /limits\.maxTasksPerSubject/), 10);
      await cancelAll(
        keys[index],
        answers.filter(({ result }) => result.taskId),
      );
    }
  },

  async 'five accounts with 25 idle upload PUTs'(newCaller) {
    const callers = Array.from({ length: 5 }, newCaller);
    const answers = await atOnce(25, async (index) => {
      const { url } = await askForUpload(callers[index % 5]);
      const socket = await connectTo(callers[0].origin);
      socket.write(`PUT ${url} HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${10 * MIB}\r\n\r\n`);
      return (await socket.toArray()).join('');
    });
    for (const answer of answers) assert.match(answer, /^HTTP\/1.1 408/);
  },

  async 'more uploads than one subject may have, which the route refuses'(newCaller) {
    const caller = newCaller();
    const files = await inLanes(7, 1, async () => {
      const file = await upload(caller, Buffer.alloc(10 * MIB));
      expect(file, /^200/);
      expect(await file.use({ headers: { 'x-refuse': 'yes' } }), /Bad Request/);
      return file;
    });
    const uses = await inLanes(7, 1, (index) => files[index].use());
    expect(uses.slice(0, 2), /upload_not_found/);
    expect(uses.slice(2), /"result":10485760/);
  },

  async 'an event loop that is busy for 600 ms'(newCaller) {
    const caller = newCaller();
    for (let round = 0; round < 3; round++) {
      const [tasks] = await Promise.all([
        atOnce(5, () => startTask(caller)),
        caller.post('/busy', {}),
      ]);
      expect(tasks, /"taskId"/);
      await cancelAll(caller, tasks);
      await sleep(700);
    }
  },
};

/** Ends a task with 9 MiB and sends a file while Redis is in trouble. Afterwards both must work. */
async function during(newCaller, trouble) {
  const caller = newCaller();
  const task = await start(caller, 'image_later', caller.tenant);
  const { url, use } = await askForUpload(caller);
  const put = () => caller.post(url, Buffer.alloc(MIB), { method: 'PUT' });
  const over = trouble();
  await letEnd(caller, caller.tenant);
  let { status } = await put();
  await over;
  for (let count = 0; count < 50 && status === 503; count++)
    ({ status } = await sleep(200).then(put));
  assert.equal(status, 200);
  expect(await use(), /"result":1048576/);
  const outcome = await outcomeOf(caller, task);
  await cancelAll(caller, [await startTask(caller)]);
  return outcome;
}

const freeze = async (redis, ms) => {
  redis.signal('SIGSTOP');
  await sleep(ms);
  redis.signal('SIGCONT');
};

/** Nobody can use the store meanwhile, so no ordinary user runs beside these. */
export const REDIS_OUTAGES = {
  async 'Redis frozen'(newCaller, { store }) {
    assert.equal(await during(newCaller, () => freeze(store, 4000)), 'completed');
  },
  async 'Redis slowed'(newCaller, { store }) {
    const slow = () => inLanes(8, 1, () => freeze(store, 700).then(() => sleep(20)));
    assert.equal(await during(newCaller, slow), 'completed');
  },
  async 'Redis killed'(newCaller, { store }) {
    const kill = () => (store.signal('SIGSTOP'), sleep(1000).then(() => store.restart()));
    assert.match(await during(newCaller, kill), /completed|not found/);
  },
};
