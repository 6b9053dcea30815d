import { Cancellation } from '../common/cancellation.js';
import { ParseQueue } from './parse-queue.js';

it('lets heavy requests in one at a time, and a light one past them', async () => {
  const queue = new ParseQueue(100);
  const entered: string[] = [];
  const enter = (name: string, weight: number) =>
    queue.enter(weight, 60_000, new Cancellation()).finally(() => entered.push(name));
  const leave = await enter('first', 1000);
  const second = enter('second', 1000);
  await enter('light', 10);
  leave!();
  await second;
  expect(entered).toEqual(['first', 'light', 'second']);
});

it('gives up at the timeout or when cancelled, and takes no room then', async () => {
  const queue = new ParseQueue(100);
  const leave = await queue.enter(60, 60_000, new Cancellation());
  const cancellation = new Cancellation();
  const waiting = [queue.enter(60, 1, new Cancellation()), queue.enter(60, 60_000, cancellation)];
  cancellation.cancel(new Error('gone'));
  expect(await Promise.all(waiting)).toEqual([undefined, undefined]);
  leave!();
  expect(await queue.enter(60, 1, new Cancellation())).toBeDefined();
});
