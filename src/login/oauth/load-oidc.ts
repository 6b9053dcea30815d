import { Logger } from '@nestjs/common';
import { loadPeer } from '../../common/load-peer.js';

export type Oidc = typeof import('oidc-provider');

export const OFF_UNDER_JEST =
  'Jest cannot load oidc-provider, an ES module, so nobody can sign in through McpLogin. ' +
  'The rest of the app works. To test the login, see "Under Jest" in docs/login.md.';

/**
 * Gives `undefined` under a Jest that loads only CommonJS, as that of `nest new` does. To stop the
 * boot there would fail each of the app's own end-to-end tests.
 */
export function loadOidc(): Promise<Oidc | undefined> {
  return loadPeer('oidc-provider', 'McpLogin', async () => {
    try {
      return { oidc: await import('oidc-provider') };
    } catch (error) {
      if (!process.env.JEST_WORKER_ID || !isRefusedModule(error as Error)) throw error;
      new Logger('McpModule').warn(OFF_UNDER_JEST);
      return { oidc: undefined };
    }
  }).then(({ oidc }) => oidc);
}

const isRefusedModule = ({ name, code = '' }: NodeJS.ErrnoException): boolean =>
  name === 'SyntaxError' || /^ERR_(REQUIRE_ESM|VM_DYNAMIC_IMPORT_CALLBACK_MISSING)/.test(code);
