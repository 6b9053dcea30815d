// prettier-ignore
const ALL_BUT_INTERVALS: any = [
  'Date', 'hrtime', 'performance', 'nextTick', 'queueMicrotask',
  'setImmediate', 'clearImmediate', 'setTimeout', 'clearTimeout',
];

/** Lets a test advance `setInterval` alone, while sockets and timeouts keep real time. */
export const fakeIntervals = (): void => void jest.useFakeTimers({ doNotFake: ALL_BUT_INTERVALS });
