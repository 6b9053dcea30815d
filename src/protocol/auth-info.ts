import type { AuthInfo, ServerContext } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';

const CALLER = Symbol('caller');

/** Packs the caller, and the name that the request asks for, so that the SDK passes them to us. */
export function toAuthInfo(caller: Caller, body: unknown): AuthInfo {
  const { subject, scopes } = caller.grant.authorization;
  const extra = { name: (body as { params?: { name?: unknown } } | undefined)?.params?.name };
  return Object.defineProperty(
    { token: '', clientId: subject, scopes: [...scopes], extra },
    CALLER,
    { value: caller },
  );
}

export const readCaller = (authInfo: AuthInfo | undefined): Caller =>
  (authInfo as AuthInfo & { [CALLER]: Caller })[CALLER];
export const readContextCaller = (context: ServerContext): Caller =>
  readCaller(context.http?.authInfo);
