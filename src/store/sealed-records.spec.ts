import type { Secret } from './keys.js';
import { MemoryRecords } from './memory.store.js';
import { SealedRecords } from './sealed-records.js';
import { StoreUnavailableError } from './store-unavailable.error.js';

const MINUTE = 60_000;
const [OLD, NEW] = ['o'.repeat(32), Buffer.alloc(32, 7)];

function setUp() {
  const records = new MemoryRecords();
  const set = jest.spyOn(records, 'set');
  const sealed = (secrets: Secret | Secret[] = OLD, purpose = 'login') =>
    new SealedRecords(records, secrets, purpose);
  return { records, sealed, written: set.mock.calls };
}

it('keeps JSON and bytes, by group', async () => {
  const sealed = setUp().sealed();
  await sealed.set('grants', 'a', { id: 1 }, MINUTE);
  await sealed.set('grants', 'b', 0, MINUTE);
  await sealed.setBytes('files', 'a', new Uint8Array(), MINUTE);
  expect(await sealed.list('grants')).toEqual([{ id: 1 }, 0]);
  expect(await sealed.take('grants', 'a')).toEqual({ id: 1 });
  expect([await sealed.get('grants', 'a'), await sealed.count('grants')]).toEqual([undefined, 1]);
  await sealed.clear('grants');
  expect(await sealed.list('grants')).toEqual([]);
  expect(await sealed.getBytes('files', 'a')).toHaveLength(0);
});

it('shows the store no name and no value', async () => {
  const { records, sealed, written } = setUp();
  const add = jest.spyOn(records, 'add');
  await sealed().set('plain-group', 'plain-key', 'plain-value', MINUTE);
  await sealed().add('plain-counter', 1, MINUTE);
  expect([...written[0], ...add.mock.calls[0]].join()).not.toContain('plain');
  expect(await sealed(NEW).add('plain-counter', 1, MINUTE)).toBe(1);
});

it('opens no record that was moved, altered, cut or given another format', async () => {
  const { records, sealed, written } = setUp();
  await sealed().set('users', 'admin', 'admin', MINUTE);
  await sealed().set('users', 'guest', 'guest', MINUTE);
  const [[, , admin], [group, key, guest]] = written;
  const flipped = [...guest.keys()].map((at) =>
    guest.map((byte, i) => (i === at ? byte ^ 2 : byte)),
  );
  for (const forged of [admin, guest.subarray(0, 20), new Uint8Array(), ...flipped]) {
    await records.set(group, key, forged, MINUTE);
    expect(await sealed().get('users', 'guest')).toBeUndefined();
  }
});

it('seals with the first secret and opens with any, for one purpose', async () => {
  const { sealed } = setUp();
  await sealed(OLD).set('codes', 'old', 1, MINUTE);
  await sealed([NEW, OLD]).set('codes', 'new', 2, MINUTE);
  expect(await sealed([NEW, OLD]).list('codes')).toEqual([1, 2]);
  expect(await sealed(NEW).list('codes')).toEqual([2]);
  expect(await sealed([NEW, OLD], 'tasks').list('codes')).toEqual([]);
});

it('opens format 1', async () => {
  const { records, sealed } = setUp();
  const [group, key, stored] = [
    'wvfyWYNIsTPWEaJmbmAMmObOWOLkuVZaRdwUO0IKFDo',
    'JpByLp6SNTwBuHfpGRlZDyFHzpPetW1Hxgsf-K9XyKs',
    'Ae8Qhw7Mq-iuGCes0TE1sf-wA94tbSjNRn7PP06zmS3y6gFRYDzEUv0v',
  ];
  await records.set(group, key, Buffer.from(stored, 'base64url'), MINUTE);
  expect(await sealed().get('group', 'key')).toEqual({ kept: true });
});

it('tells a store that is down from a record that is absent', async () => {
  const down = () => Promise.reject(new Error('down'));
  const records = { get: down, set: down, list: down, take: down, add: down };
  const sealed = new SealedRecords(records, OLD, 'login');
  await Promise.all(
    [
      sealed.get('g', 'k'),
      sealed.set('g', 'k', 1, MINUTE),
      sealed.take('g', 'k'),
      sealed.list('g'),
      sealed.add('c', 1, MINUTE),
    ].map((attempt) => expect(attempt).rejects.toBeInstanceOf(StoreUnavailableError)),
  );
});
