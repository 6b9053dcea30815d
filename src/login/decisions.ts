import { setTimeout as sleep } from 'node:timers/promises';
import type { SealedRecords } from '../store/sealed-records.js';
import { UNSPENT } from './oauth/storage.js';

const REMEMBERED_MS = 24 * 60 * 60_000;
/** As long as a code lasts. */
const WAY_BACK_MS = 60_000;
const CLICK_MS = 3000;
/** How long a client gets to redeem a code that may have reached it already. */
const REDEEM = { checks: 10, everyMs: 150 };

/** What became of each authorization, by its id, for a double click, Back and a second tab. */
export class Decisions {
  constructor(private readonly records: SealedRecords) {}

  /** Of two clicks at once, only one gets `true`. */
  async claim(uid: string): Promise<boolean> {
    return (await this.records.add(`deciding:${uid}`, 1, CLICK_MS)) === 1;
  }

  note(uid: string, decision: 'allow' | 'deny'): Promise<void> {
    return this.records.set('decisions', uid, decision, REMEMBERED_MS);
  }

  read(uid: string): Promise<'allow' | 'deny' | undefined> {
    return this.records.get('decisions', uid);
  }

  /** `url` is the client's, with the code or the refusal. */
  noteWayBack(uid: string, url: string): Promise<void> {
    return this.records.set('ways back', uid, url, WAY_BACK_MS);
  }

  /** The way back, unless the client has redeemed its code: a second use would end the connection. */
  async findUnusedWayBack(uid: string): Promise<string | undefined> {
    let url: string | undefined;
    for (let check = 0; check < REDEEM.checks; check++) {
      await sleep(REDEEM.everyMs);
      url ??= await this.records.get<string>('ways back', uid);
      const code = url && new URL(url).searchParams.get('code');
      if (url && !code) return url;
      if (code && !(await this.records.get(UNSPENT, code))) return undefined;
    }
    return url;
  }

  /** For a lock-out, which lasts longer than the authorization does. */
  noteRestart(uid: string, url: string): Promise<void> {
    return this.records.set('restarts', uid, url, REMEMBERED_MS);
  }

  readRestart(uid: string): Promise<string | undefined> {
    return this.records.get('restarts', uid);
  }
}
