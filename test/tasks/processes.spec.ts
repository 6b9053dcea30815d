import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createRedis, describeWithRedis, startScript } from '../production/children.js';
import { resultOf, textOf } from '../support/app.js';
import { compileWithLibrary } from '../support/compile.js';
import { connectWithTasks } from './support.js';

let fixtures: string;
beforeAll(() => {
  fixtures = join(compileWithLibrary('test/tasks/fixtures'), 'test/tasks/fixtures');
});

it('runs a task over stdio', async () => {
  const args = [join(fixtures, 'stdio.js')];
  const host = await connectWithTasks(
    new StdioClientTransport({ command: process.execPath, args }),
  );
  const id = await host.start('work');
  await host.until(id, { status: 'input_required' });
  await host.update(id, { go: { action: 'accept' } });
  expect(resultOf((await host.ended(id)).result)).toEqual({ action: 'accept' });
});

it("holds the manual's recipe to the controller that runs here", () => {
  const recipe = readFileSync(join(__dirname, 'fixtures/exports.controller.ts'), 'utf8');
  expect(readFileSync('docs/tasks.md', 'utf8')).toContain(recipe);
});

describeWithRedis('BullMQ, with two replicas and a worker', () => {
  it('gives the ends of jobs whose replica was killed', async () => {
    const redis = await createRedis();
    await redis.start();
    const [first, second, worker] = await Promise.all(
      ['replica.js', 'replica.js', 'worker.js'].map((file) =>
        startScript(join(fixtures, file), [`${redis.port}`]),
      ),
    );
    const [a, b] = await Promise.all([first, second].map((one) => connectWithTasks(one.greeting)));

    let taken = once(worker.child, 'message');
    const good = await a.start('start_export');
    const bad = await a.start('start_export');
    const unwanted = await a.start('start_export');
    await taken;
    first.child.kill('SIGKILL');
    await once(first.child, 'exit');

    await expect(b.cancel(good)).rejects.toThrow('The job was not cancelled');
    expect((await b.get(good)).status).toBe('working');
    await b.cancel(unwanted);
    expect((await b.get(unwanted)).status).toBe('cancelled');

    taken = once(worker.child, 'message');
    worker.child.send({ result: { url: '/files/1.csv' } });
    expect(resultOf((await b.ended(good)).result).result).toEqual({ url: '/files/1.csv' });

    await taken;
    worker.child.send({ error: 'The disk is full.' });
    const { status, result } = await b.ended(bad);
    expect([status, result.isError]).toEqual(['completed', true]);
    expect(textOf(result)).toContain('The disk is full.');
  });
});
