import { randomBytes } from 'node:crypto';
import type { LinkApproval } from '../authorization/agent.interface.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import { SharedQuota, type SharedCharge } from '../quota/shared-quota.js';
import { hashText, sign } from '../store/keys.js';
import type { SealedRecords } from '../store/sealed-records.js';
import type { Connection } from './connections.js';
import { APPROVAL_PAGES } from './paths.js';

/** The total size of the questions that one user's agents may have waiting. */
const SHARE_BYTES = 2 * 2 ** 20;
/** Each question counts as at least this much, so a user has at most 100. */
const SMALLEST_BYTES = SHARE_BYTES / 100;
/** Short, so that the user can answer again if the store failed before it had saved their answer. */
const ANSWER_LOCK_MS = 5000;
const FORMAT = 1;
const KEY_LENGTH = 16;

/** One call that waits for its user's answer, or for the agent to repeat it. */
export interface StoredApproval {
  readonly format: number;
  /** Derived from the connection and the call, so that repeating the call finds this record. */
  readonly key: string;
  /** Random, so that an answer to an earlier question about the same call does not count again. */
  readonly nonce: string;
  readonly connectionId: string;
  readonly agentName: string;
  readonly question: string;
  readonly issuedAt: number;
  readonly charge: SharedCharge;
}

export type Verdict = 'approved' | 'declined';

const groupFor = (subject: string): string => `approvals:${subject}`;

/** `confirm` for a client that cannot ask its user: the user answers on a page of ours. */
export class LinkApprovals {
  private readonly quota: SharedQuota;

  constructor(
    private readonly records: SealedRecords,
    store: McpRecords,
    private readonly settings: Settings,
  ) {
    const rules = { total: Infinity, share: SHARE_BYTES, replacesOwn: true };
    this.quota = new SharedQuota(store, `approvals:${settings.id}`, rules);
  }

  urlFor({ key, nonce }: StoredApproval): string {
    return `${this.settings.login!.issuer}${APPROVAL_PAGES}/${key}${nonce}`;
  }

  /** Gives the user's answer to this call, and uses it up. If there is none yet, gives the link. */
  async ask(
    connection: Connection,
    callHash: string,
    question: () => Promise<string>,
  ): Promise<LinkApproval> {
    const group = groupFor(connection.user.subject);
    const key = sign(connection.id, callHash).slice(0, KEY_LENGTH);
    const waiting = await this.records.get<StoredApproval>(group, key);
    const verdict = waiting && (await this.readVerdict(waiting));
    if (waiting && !verdict) return { state: 'pending', url: this.urlFor(waiting) };
    // If the agent repeats the call twice at once, only one gets the answer. The other gets a new link.
    if (waiting && verdict && (await this.records.take(group, key))) {
      await this.quota.release(waiting.charge);
      return { state: verdict, nonce: waiting.nonce, issuedAt: waiting.issuedAt };
    }
    return {
      state: 'pending',
      url: this.urlFor(await this.create(connection, key, await question())),
    };
  }

  /** `id` is the end of an approval's URL. Another user's approval is not found. */
  async find(subject: string, id: string): Promise<StoredApproval | undefined> {
    const approval = await this.records.get<StoredApproval>(
      groupFor(subject),
      id.slice(0, KEY_LENGTH),
    );
    return approval?.nonce === id.slice(KEY_LENGTH) ? approval : undefined;
  }

  async listUnanswered(subject: string): Promise<StoredApproval[]> {
    const all = await this.records.list<StoredApproval>(groupFor(subject));
    const verdicts = await Promise.all(all.map((approval) => this.readVerdict(approval)));
    return all.filter((_, index) => !verdicts[index]).sort((a, b) => a.issuedAt - b.issuedAt);
  }

  /** Saves the user's answer. A second one, from a double click or another tab, is ignored. */
  async answer({ nonce }: StoredApproval, subject: string, verdict: Verdict): Promise<void> {
    const { ttlMs } = this.settings.confirmation;
    const isFirst = (await this.records.add(`answering:${nonce}`, 1, ANSWER_LOCK_MS)) === 1;
    if (isFirst && !(await this.records.get('verdicts', nonce)))
      await this.records.set('verdicts', nonce, { subject, verdict }, ttlMs);
  }

  /** An answer is kept after its call has run, so that the page can still say what it was. */
  async readAnswer(subject: string, id: string): Promise<Verdict | undefined> {
    const answer = await this.records.get<{ subject: string; verdict: Verdict }>(
      'verdicts',
      id.slice(KEY_LENGTH),
    );
    return answer?.subject === subject ? answer.verdict : undefined;
  }

  private async readVerdict({ nonce }: StoredApproval): Promise<Verdict | undefined> {
    return (await this.records.get<{ verdict: Verdict }>('verdicts', nonce))?.verdict;
  }

  private async create(
    connection: Connection,
    key: string,
    question: string,
  ): Promise<StoredApproval> {
    const { ttlMs } = this.settings.confirmation;
    const { subject } = connection.user;
    const group = groupFor(subject);
    const issuedAt = Date.now();
    const amount = Math.ceil(Math.max(Buffer.byteLength(question), SMALLEST_BYTES));
    const charge = { since: issuedAt, account: hashText(subject), id: key, amount };
    if (
      amount > SHARE_BYTES ||
      (await this.quota.charge(charge, ttlMs, (old) => this.records.delete(group, old)))
    ) {
      const message = `The question for the user is over ${SHARE_BYTES} bytes. ${NOT_RUN} Send less in one call.`;
      throw Failure.of(413, 'question_too_large', message);
    }
    // The same call may have been sent twice at once, and both must get one link.
    const earlier = await this.records.get<StoredApproval>(group, key);
    if (earlier) return earlier;
    const nonce = randomBytes(16).toString('base64url');
    const { id: connectionId, clientName: agentName } = connection;
    const approval = {
      format: FORMAT,
      key,
      nonce,
      connectionId,
      agentName,
      question,
      issuedAt,
      charge,
    };
    await this.records.set(group, key, approval, ttlMs);
    return approval;
  }
}
