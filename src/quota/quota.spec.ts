import fc from 'fast-check';
import { MemoryRecords } from '../store/memory.store.js';
import { Quota, type Charge } from './quota.js';
import { SharedQuota } from './shared-quota.js';

const SEEDED = { seed: 1, numRuns: 300 };
const OWNERS = ['ada', 'bob', 'eve'];
const step = fc.record({
  action: fc.constantFrom('charge', 'resize', 'release', 'wait'),
  owner: fc.constantFrom(...OWNERS),
  amount: fc.integer({ min: 1, max: 60 }),
  index: fc.nat(),
  isEvictable: fc.boolean(),
});

describe('a quota', () => {
  it('holds each caller to their share in any order of events, and leaks nothing', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(step, { maxLength: 40 }),
        fc.boolean(),
        async (steps, replacesOwn) => {
          const quota = new Quota({ total: 100, share: 50, replacesOwn });
          const charges: Charge[] = [];
          const keep = (one: Charge | string) => typeof one !== 'string' && charges.push(one);
          const waits: Promise<unknown>[] = [];
          for (const { action, owner, amount, index, isEvictable } of steps) {
            const chosen = charges[index % charges.length];
            if (action === 'charge')
              keep(quota.charge({ id: owner }, amount, isEvictable ? () => {} : undefined));
            else if (action === 'wait')
              waits.push(quota.waitFor({ id: owner }, amount, 1).then(keep));
            else if (action === 'resize') chosen?.resize(amount);
            else chosen?.release();
            for (const id of OWNERS) expect(quota.heldBy(id)).toBeLessThanOrEqual(50);
            expect(quota.used).toBeLessThanOrEqual(100);
          }
          await Promise.all(waits);
          expect(quota.used).toBe(charges.reduce((sum, { amount }) => sum + amount, 0));
          for (const charge of charges) charge.release();
          expect([quota.used, ...OWNERS.map((id) => quota.heldBy(id))]).toEqual([0, 0, 0, 0]);
        },
      ),
      SEEDED,
    ));

  it('lets one charge pass the share when its caller holds nothing else, and keeps a reserve', () => {
    const quota = new Quota({ total: 128, share: 32, largest: 96, reserve: 16 });
    expect(quota.charge({ id: 'ada' }, 500)).toMatchObject({ amount: 96 });
    expect(quota.charge({ id: 'ada' }, 1)).toBe('share');
    expect(quota.charge({ id: 'bob' }, 16)).toMatchObject({ amount: 16 });
    expect(quota.charge({ id: 'eve' }, 3)).toBe('total');
    expect(quota.charge({ id: 'eve' }, 2)).toMatchObject({ amount: 2 });
  });

  it('ends the large charge that has stalled longest, and never the newcomer', () => {
    const quota = new Quota({ total: 100, share: Infinity, evictsStalest: true });
    const ended: string[] = [];
    const add = (name: string, amount: number) =>
      quota.charge({ id: '' }, amount, () => ended.push(name)) as Charge;
    const [, active] = [add('tiny', 1), add('active', 45), add('stalled', 45)];
    active.touch();
    add('new', 45);
    expect(ended).toEqual(['stalled']);
  });
});

it('a shared quota holds on two replicas whose store loses answers, and counts a repeat once', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.nat(5), { maxLength: 12 }),
      fc.infiniteStream(fc.nat(7)),
      async (ids, luck) => {
        const records = new MemoryRecords();
        const set = records.set.bind(records);
        let isFlaky = true;
        records.set = async (...args) => {
          await set(...args);
          if (isFlaky && luck.next().value === 0) throw new Error('The answer was lost.');
        };
        const replicas = [0, 1].map(() => new SharedQuota(records, 'test', { total: 9, share: 3 }));
        const chargeOf = (id: number) => ({ since: id, account: 'ada', id: `${id}`, amount: 1 });
        const outcomes = await Promise.all(
          ids.map((id) => replicas[id % 2].charge(chargeOf(id), 60_000).catch(() => 'down')),
        );
        expect(new Set(ids.filter((_, at) => !outcomes[at])).size).toBeLessThanOrEqual(3);
        isFlaky = false;
        for (const id of ids) await replicas[0].release(chargeOf(id));
        for (const id of [7, 7, 8, 9])
          expect(await replicas[1].charge(chargeOf(id), 60_000)).toBeUndefined();
        expect(await replicas[0].charge(chargeOf(10), 60_000)).toBe('share');
      },
    ),
    { ...SEEDED, numRuns: 40 },
  ));
