import { wordsOf } from '../common/text.js';
import type { Target } from '../routing/target.js';

const toSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const VERBS_OF_CHANGE = toSet(
  `accept activate add approve assign cancel clear confirm create deactivate decline delete deny
  destroy disable disconnect dismiss enable erase evict execute flush insert invalidate kill logoff
  logout migrate modify prune publish purge reactivate reboot rebuild regenerate reindex reject
  remove rename resend reset restart restore revoke save send signout submit subscribe suspend
  terminate toggle truncate unarchive unassign unban unblock unfollow uninstall unlink unlock
  unpublish unsubscribe update wipe`,
);

/** Verbs of change that are nouns too, or that as often start a read. Only a person can tell. */
const DOUBTFUL_VERBS = toSet(
  `archive ban block close complete copy deploy drop duplicate follow generate import install invite
  like lock mark merge move order pause pay process refresh refund release resume retry run set start
  stop sync transfer trigger upgrade verify vote`,
);

/** The word of the list that starts a GET route's method name or its last fixed path segment. */
function findVerb({ method, route }: Target, verbs: ReadonlySet<string>): string | undefined {
  if (method !== 'GET' && method !== 'HEAD') return undefined;
  const segment = route.ownPath.split(/[/{}]/).findLast((one) => /^[\w-]/.test(one)) ?? '';
  return [route.methodName, segment]
    .map(wordsOf)
    .flatMap(([first = '', second = '']) => [first, first + second])
    .find((word) => verbs.has(word));
}

/** The verb by which a GET such as `/shelves/deactivate/:id` shows that it changes data. */
export const findVerbOfChange = (target: Target): string | undefined =>
  findVerb(target, VERBS_OF_CHANGE);

/** Whether a GET changes data, or may. */
export const mayAct = (target: Target): boolean =>
  Boolean(findVerbOfChange(target) ?? findVerb(target, DOUBTFUL_VERBS));
