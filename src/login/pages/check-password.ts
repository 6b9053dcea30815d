import type { McpLoginField, McpSignIn, McpUser } from '../../interfaces/login.interface.js';
import type { McpRequest } from '../../interfaces/request.interface.js';
import { checkUser, isThrottled, unlessRefused } from '../app-answers.js';
import type { LoginParts } from '../login-parts.interface.js';
import type { McpLogin } from '../login.js';
import { foldUsername, type Rate } from '../rate-limits.js';

type Count = [rate: Rate, key: string];

/** The field that says whose account it is. A form with only a token has none. */
function findAccountField(fields: readonly McpLoginField[]): McpLoginField | undefined {
  const candidates = fields.filter(({ type, optional }) => type !== 'password' && !optional);
  // A workspace may come first. Counting by that would lock all of its users out together.
  const isUsername = ({ name, type }: McpLoginField): boolean =>
    type === 'email' || /^(?:username|email|login)$/i.test(name);
  return candidates.find(isUsername) ?? candidates[0];
}

/** Runs the app's `verify` within the limits on wrong passwords. */
export async function checkPassword(
  login: McpLogin,
  values: McpSignIn,
  request: McpRequest,
  { rates, settings: { fields } }: LoginParts,
): Promise<McpUser | 'wrongPassword' | 'tooMany'> {
  // Some directories take an empty password for an anonymous login that has succeeded.
  if (fields.some(({ name, optional }) => !optional && !values[name])) return 'wrongPassword';

  const address = rates.addressFor(request);
  const accountField = findAccountField(fields);
  const account = accountField && foldUsername(values[accountField.name]!);
  const accountCounts: Count[] =
    account === undefined
      ? []
      : [
          ['passwordsForAccountFromAddress', `${address} ${account}`],
          ['passwordsForAccount', account],
        ];
  const counts: Count[] = [['passwordsFromAddress', address], ...accountCounts];
  // Counted first and given back later, so that guesses sent at once cannot all pass.
  for (const [rate, key] of counts) if (!(await rates.allows(rate, key))) return 'tooMany';
  const giveBack = (some: Count[]): Promise<unknown> =>
    Promise.all(some.map((count) => rates.giveBack(...count)));

  const source = `${login.constructor.name}.verify()`;
  let user;
  try {
    user = await unlessRefused(() => login.verify!(values, request));
  } catch (error) {
    // A fault in the app must not lock the account. The address's count stays, because an app that
    // throws for a wrong password could otherwise be guessed at without limit.
    await giveBack(accountCounts);
    if (isThrottled(error)) return 'tooMany';
    const secrets = fields.filter((field) => field !== accountField || fields.length === 1);
    throw describeFault(
      error,
      source,
      secrets.map(({ name }) => values[name]!),
    );
  }
  if (!user) return 'wrongPassword';
  await giveBack(counts);
  return checkUser(user, source);
}

/** Keeps secrets out of the log: a database's or HTTP client's error may quote what it was sent. */
function describeFault(error: unknown, source: string, secrets: readonly string[]): Error {
  let text = error instanceof Error ? (error.stack ?? error.message) : String(error);
  for (const secret of secrets) if (secret) text = text.replaceAll(secret, '[password]');
  const advice = `${source} threw. If this means a wrong password, return nothing instead.`;
  return Object.assign(new Error(), { stack: `${advice} ${text}` });
}
