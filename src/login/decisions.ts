import { setTimeout as sleep } from 'node:timers/promises';
import type { SealedRecords } from '../store/sealed-records.js';
import { UNSPENT } from './oauth/storage.js';

const REMEMBERED_MS = 24 * 60 * 60_000;
/** A callback URL holds a code, which is of no use after a minute. */
const CALLBACK_MS = 60_000;
/** How long the first click has to store its decision before another click may decide. */
const CLAIM_MS = 3000;
/** How long we wait to see whether the client redeems a code that may have reached it already. */
const REDEEM_WAIT = { checks: 10, everyMs: 150 };

/**
 * Remembers how each authorization ended, by its id. oidc-provider forgets it at once, but a double
 * click, Back or a second tab still asks for its page.
 */
export class Decisions {
  constructor(private readonly records: SealedRecords) {}

  /** Of two clicks at once, only one gets `true`. */
  async claim(uid: string): Promise<boolean> {
    return (await this.records.add(`deciding:${uid}`, 1, CLAIM_MS)) === 1;
  }

  save(uid: string, decision: 'allow' | 'deny'): Promise<void> {
    return this.records.set('decisions', uid, decision, REMEMBERED_MS);
  }

  read(uid: string): Promise<'allow' | 'deny' | undefined> {
    return this.records.get('decisions', uid);
  }

  /** `url` is the client's redirect URI, with the code or the refusal in its query. */
  saveCallback(uid: string, url: string): Promise<void> {
    return this.records.set('callbacks', uid, url, CALLBACK_MS);
  }

  /**
   * A second click may have cancelled the browser's redirect to the client, so it must be sent there
   * again. Not if the client has redeemed the code, though: a second use would end the connection.
   */
  async findUnusedCallback(uid: string): Promise<string | undefined> {
    let url: string | undefined;
    for (let check = 0; check < REDEEM_WAIT.checks; check++) {
      await sleep(REDEEM_WAIT.everyMs);
      url ??= await this.records.get<string>('callbacks', uid);
      const code = url && new URL(url).searchParams.get('code');
      if (url && !code) return url;
      if (code && !(await this.records.get(UNSPENT, code))) return undefined;
    }
    return url;
  }

  /** An authorization expires before a lock-out ends, so keep a URL at which to start again. */
  saveRestartUrl(uid: string, url: string): Promise<void> {
    return this.records.set('restarts', uid, url, REMEMBERED_MS);
  }

  readRestartUrl(uid: string): Promise<string | undefined> {
    return this.records.get('restarts', uid);
  }
}
