import { ExpiringMap } from './expiring-map.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it('frees a value that outlives the longest timer when it expires, unread', () => {
  const onEmpty = jest.fn();
  const map = new ExpiringMap(onEmpty);
  map.set('key', 'replaced', 1);
  map.set('key', 'value', 2 ** 33);
  jest.advanceTimersByTime(2 ** 33 - 1);
  expect([map.get('key'), onEmpty.mock.calls.length]).toEqual(['value', 0]);
  jest.advanceTimersByTime(1);
  expect([jest.getTimerCount(), onEmpty.mock.calls.length]).toEqual([0, 1]);
});
