import type { McpRecords } from '../interfaces/store.interface.js';
import { deriveKey, hashText, seal, sign, unseal, type Secret } from './keys.js';
import { askStore } from './store-unavailable.error.js';

type Place = readonly [group: string, key: string];

const parse = <T>(bytes: Buffer | undefined): T | undefined =>
  bytes && (JSON.parse(bytes.toString()) as T);

const wholeMs = (ttlMs: number): number => Math.max(Math.ceil(ttlMs), 1);

/**
 * Encrypted records. Names are hashed, and a value decrypts only under the name that it was stored
 * with. A record that does not decrypt counts as absent. When the store fails, methods reject with
 * `StoreUnavailableError`.
 */
export class SealedRecords {
  private readonly keys: Buffer[];
  private readonly counterKey: Buffer;

  /**
   * The first secret encrypts, and any of them decrypts. `purpose` keeps features and servers
   * apart, as in `login:${id}`.
   */
  constructor(
    private readonly records: McpRecords,
    secrets: Secret | readonly Secret[],
    private readonly purpose: string,
  ) {
    const all = [secrets].flat();
    this.keys = all.map((secret) => deriveKey(secret, `records:${purpose}`));
    this.counterKey = deriveKey(all[0]!, `counters:${purpose}`);
  }

  getBytes(group: string, key: string): Promise<Buffer | undefined> {
    return this.read('get', this.locate(group, key));
  }

  takeBytes(group: string, key: string): Promise<Buffer | undefined> {
    return this.read('take', this.locate(group, key));
  }

  setBytes(group: string, key: string, bytes: Uint8Array, ttlMs: number): Promise<void> {
    const place = this.locate(group, key);
    const sealed = seal(this.keys[0]!, place.join(), bytes);
    return this.ask((records) => records.set(...place, sealed, wholeMs(ttlMs)));
  }

  async get<T>(group: string, key: string): Promise<T | undefined> {
    return parse(await this.getBytes(group, key));
  }

  async take<T>(group: string, key: string): Promise<T | undefined> {
    return parse(await this.takeBytes(group, key));
  }

  set(group: string, key: string, value: unknown, ttlMs: number): Promise<void> {
    return this.setBytes(group, key, Buffer.from(JSON.stringify(value)), ttlMs);
  }

  async delete(group: string, key: string): Promise<void> {
    await this.ask((records) => records.take(...this.locate(group, key)));
  }

  /** The group's values. Keys are hashed, so a value that needs its key must contain it. */
  async list<T>(group: string): Promise<T[]> {
    const places = await this.listPlaces(group);
    const values = await Promise.all(places.map((place) => this.read('get', place)));
    return values.flatMap((bytes) => (bytes ? [parse<T>(bytes)!] : []));
  }

  async count(group: string): Promise<number> {
    return (await this.listPlaces(group)).length;
  }

  async clear(group: string): Promise<void> {
    const places = await this.listPlaces(group);
    await Promise.all(places.map((place) => this.ask((records) => records.take(...place))));
  }

  /** Adds to a counter. Its name may be guessable, so it is hashed with the first secret. */
  add(counter: string, amount: number, ttlMs: number): Promise<number> {
    const name = sign(this.counterKey, this.fullName(counter));
    return this.ask((records) => records.add(name, amount, wholeMs(ttlMs)));
  }

  // The stored names do not depend on the secret, so `take` stays atomic while secrets rotate.
  private locate(group: string, key: string): Place {
    return [hashText(this.fullName(group)), hashText(this.fullName(group, key))];
  }

  private async listPlaces(group: string): Promise<Place[]> {
    const [name] = this.locate(group, '');
    return (await this.ask((records) => records.list(name))).map((key) => [name, key]);
  }

  private fullName(...names: string[]): string {
    return JSON.stringify([this.purpose, ...names]);
  }

  private async read(method: 'get' | 'take', place: Place): Promise<Buffer | undefined> {
    const sealed = await this.ask((records) => records[method](...place));
    for (const key of this.keys) {
      const bytes = sealed && unseal(key, place.join(), sealed);
      if (bytes) return bytes;
    }
    return undefined;
  }

  private ask<T>(operation: (records: McpRecords) => Promise<T>): Promise<T> {
    return askStore(() => operation(this.records));
  }
}
