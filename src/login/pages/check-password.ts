import type { McpSignIn, McpUser } from '../../interfaces/login.interface.js';
import type { McpRequest } from '../../interfaces/request.interface.js';
import { checkUser, unlessRefused } from '../app-answers.js';
import type { McpLogin } from '../login.js';
import { foldUsername, addressOf, type RateLimits } from '../rate-limits.js';

/** Runs the app's `verify` within the limits on wrong passwords. */
export async function checkPassword(
  login: McpLogin,
  signIn: McpSignIn,
  request: McpRequest,
  rates: RateLimits,
): Promise<McpUser | 'wrongPassword' | 'tooMany'> {
  // Some directories take an empty password for an anonymous login that has succeeded.
  if (!signIn.username || !signIn.password) return 'wrongPassword';

  const counts = [
    ['passwordsFromAddress', addressOf(request.ip)],
    ['passwordsForAccount', foldUsername(signIn.username)],
  ] as const;
  // Counted first and given back on success, so that guesses sent at once cannot all pass.
  for (const [rate, key] of counts) if (!(await rates.allows(rate, key))) return 'tooMany';

  const user = await unlessRefused(() => login.verify!(signIn, request)).catch((error: unknown) => {
    throw withoutPassword(error, signIn.password);
  });
  if (!user) return 'wrongPassword';
  for (const [rate, key] of counts) await rates.giveBack(rate, key);
  return checkUser(user, `${login.constructor.name}.verify()`);
}

/** The error is logged. That of a database or HTTP client holds the query that it was sending. */
function withoutPassword(error: unknown, password: string): Error {
  const text = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return Object.assign(new Error(), { stack: text.replaceAll(password, '[password]') });
}
