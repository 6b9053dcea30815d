import { splitName } from '../common/text.js';
import type { Target } from '../routing/target.js';

const toSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const VERBS_OF_CHANGE = toSet(
  `accept activate add approve assign cancel clear confirm create deactivate decline delete deny
  destroy disable disconnect dismiss enable erase evict execute flush insert invalidate kill logoff
  logout migrate modify prune publish purge reactivate reboot rebuild regenerate reindex reject
  remove rename resend reset restart restore revoke save send signout submit subscribe suspend
  terminate toggle truncate unarchive unassign unban unblock unfollow uninstall unlink unlock
  unpublish unsubscribe update wipe attach deregister detach discard expire recalculate redeem
  renew reopen revert rotate undelete undo unfavorite unlike unmute unpin unregister unset unstar
  unsuspend withdraw`,
);

/** Verbs that may mean a change, but are also nouns or often name a read, as in `GET /order`. */
const DOUBTFUL_VERBS = toSet(
  `archive ban block close complete copy deploy drop duplicate follow generate import install invite
  like lock mark merge move order pause pay process refresh refund release resume retry run set start
  stop sync transfer trigger upgrade verify vote`,
);

/**
 * Finds the verb from the list that starts a GET route's method name or its last literal segment.
 */
function findVerb({ method, route }: Target, verbs: ReadonlySet<string>): string | undefined {
  if (method !== 'GET' && method !== 'HEAD') return undefined;
  const segment = route.ownPath.split(/[/{}]/).findLast((one) => /^[\w-]/.test(one)) ?? '';
  return [route.methodName, segment]
    .map(splitName)
    .flatMap(([first = '', second = '']) => [first, first + second])
    .find((word) => verbs.has(word));
}

/** Finds the verb that shows that a GET, such as `/shelves/deactivate/:id`, changes data. */
export const findVerbOfChange = (target: Target): string | undefined =>
  findVerb(target, VERBS_OF_CHANGE);

/** Whether a GET's name suggests that it changes data, even if that is not certain. */
export const mayAct = (target: Target): boolean =>
  Boolean(findVerbOfChange(target) ?? findVerb(target, DOUBTFUL_VERBS));
