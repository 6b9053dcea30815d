import { isDeepStrictEqual } from 'node:util';
import type { Catalog, Entry, Skill } from '../catalog/catalog.interface.js';
import { isRecord } from '../common/objects.js';
import type { McpAuthorization } from '../interfaces/authorization.interface.js';
import { AGENT, type Agent } from './agent.interface.js';
import { readDecisionHeaders } from './decision-headers.js';

/** The subject of every caller who has no identity of their own. */
export const ANONYMOUS = 'anonymous';

const KEYS = ['subject', 'scopes', 'tools', 'resources', 'prompts', 'skills', 'claims', 'headers'];
const NONE: readonly string[] = Object.freeze([]);
const NO_CLAIMS = Object.freeze({});

/** One flag for each entry, by `position`, set if the decision lists it. A Set is much slower. */
type Listed = Uint8Array | undefined;

/** The verdicts of `visibilityGuards`. An entry that has such a guard fails until it is checked. */
export interface VisibilityCheck {
  passes(entry: Entry): boolean;
  /** Whether a guard said no, as opposed to failing or taking too long. */
  refuses(entry: Entry): boolean;
  check(entries: readonly Entry[]): Promise<void>;
}

/** An authorizer's validated decision for one request: who is calling, and what they may see. */
export class Grant {
  readonly authorization: McpAuthorization;
  /** Credentials that replace the caller's in the route's request. They must go nowhere else. */
  readonly headers: Readonly<Record<string, string>> | undefined;
  /** Set for a caller who has signed in through `McpLogin`. */
  readonly agent: Agent | undefined;
  private readonly screen: VisibilityCheck | undefined;
  private readonly listed: { tool: Listed; resource: Listed; prompt: Listed; skill: Listed };

  /** Throws if the decision is not exactly as documented, so that a typo cannot grant more. */
  constructor(decision: unknown, catalog: Catalog) {
    if (!isRecord(decision)) refuse('is neither false nor an object with `subject`');
    for (const key in decision) {
      if (!KEYS.includes(key)) refuse(`has the key "${key}". Its keys are: ${KEYS.join(', ')}`);
    }
    const { subject, scopes = NONE, claims = NO_CLAIMS } = decision;
    if (typeof subject !== 'string' || subject.trim() === '') refuse('has no `subject` string');
    if (!Array.isArray(scopes) || scopes.some((scope) => typeof scope !== 'string')) {
      refuse('has `scopes` that are not a list of strings');
    }
    if (!isRecord(claims)) refuse('has `claims` that are not an object');

    this.authorization = Object.freeze({ subject, scopes: Object.freeze([...scopes]), claims });
    this.headers =
      'headers' in decision ? readDecisionHeaders(decision.headers, refuse) : undefined;
    this.agent = (decision as { [AGENT]?: Agent })[AGENT];
    this.listed = {
      tool: readListed(decision, 'tools', catalog),
      resource: readListed(decision, 'resources', catalog),
      prompt: readListed(decision, 'prompts', catalog),
      skill: readListed(decision, 'skills', catalog),
    };
  }

  /** Whether no tool, resource or prompt is hidden. */
  get isUnrestricted(): boolean {
    return !this.screen && !this.listed.tool && !this.listed.resource && !this.listed.prompt;
  }

  /** Whether visibility guards apply. If so, call `check` before `allows` or `find`. */
  get needsVisibilityCheck(): boolean {
    return this.screen !== undefined;
  }

  /** Returns a copy, because a server with no authorizer shares one grant among all callers. */
  withVisibilityCheck(screen: VisibilityCheck): Grant {
    return Object.assign(Object.create(Grant.prototype), this, { screen });
  }

  /** Runs the `visibilityGuards` of these entries, at most once each. It never rejects. */
  async check(entries: Iterable<Entry>): Promise<void> {
    await this.screen?.check([...entries].filter((entry) => this.listsWithTwins(entry)));
  }

  allows(entry: Entry): boolean {
    return this.listsWithTwins(entry) && (!this.screen || this.screen.passes(entry));
  }

  /** A skill has no handler, so no guard has a say in it. */
  allowsSkill({ position }: Skill): boolean {
    return this.listed.skill?.[position] !== 0;
  }

  /** Whether an entry is hidden only because a visibility guard failed or took too long. */
  couldNotCheck(entry: Entry | undefined): boolean {
    if (!entry || !this.screen || !this.listsWithTwins(entry)) return false;
    return !this.screen.passes(entry) && !this.screen.refuses(entry);
  }

  /** The entries that this caller may see. */
  async visible<T extends Entry>(entries: ReadonlyMap<string, T>): Promise<T[]> {
    await this.check(entries.values());
    return [...entries.values()].filter((entry) => this.allows(entry));
  }

  /** The entry of this name, unless it is hidden. */
  find<T extends Entry>(entries: ReadonlyMap<string, T>, name: unknown): T | undefined {
    const entry = entries.get(name as string);
    return entry && this.allows(entry) ? entry : undefined;
  }

  hasScopesFor({ info }: Entry): boolean {
    return info.scopes.every((scope) => this.authorization.scopes.includes(scope));
  }

  /** Ignores `headers`, because an authorizer may create a new credential each time. */
  equals(other: Grant): boolean {
    const comparable = ({ authorization, listed }: Grant): unknown => [
      { ...authorization, scopes: new Set(authorization.scopes) },
      listed,
    ];
    return isDeepStrictEqual(comparable(this), comparable(other));
  }

  private listsWithTwins(entry: Entry): boolean {
    for (const twin of entry.twins) if (!this.lists(twin)) return false;
    return this.lists(entry);
  }

  private lists({ kind, position }: Entry): boolean {
    return this.listed[kind]?.[position] !== 0;
  }
}

function readListed(
  decision: Record<string, unknown>,
  key: 'tools' | 'resources' | 'prompts' | 'skills',
  catalog: Catalog,
): Listed {
  if (!(key in decision)) return undefined;
  // `tools: byRole[role]` for an unknown role is undefined, and must not mean "all".
  const names = decision[key];
  if (!Array.isArray(names))
    refuse(`has \`${key}\` that is not a list. To allow all, leave the key out`);
  const entries = catalog[key];
  const listed = new Uint8Array(entries.size);
  for (const name of names) {
    const entry = entries.get(name);
    if (entry) listed[entry.position] = 1;
    if (entry || (key === 'tools' && catalog.withheld.has(name))) continue;
    refuse(
      `lists ${typeof name === 'string' ? JSON.stringify(name) : `a ${typeof name}`} in \`${key}\`, which is not a name in the catalog`,
    );
  }
  return listed;
}

function refuse(reason: string): never {
  throw new TypeError(`The authorizer's decision ${reason}.`);
}
