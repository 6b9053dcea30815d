import {
  ResourceNotFoundError,
  type InputRequiredResult,
  type ListResourcesResult,
  type ListResourceTemplatesResult,
  type ReadResourceResult,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Resource } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { CallOutcome } from '../invocation/invoke.js';
import { keepAdmitted } from '../invocation/keep-admitted.js';
import type { Server } from '../invocation/server.interface.js';
import { checkResultSize } from '../results/call-failures.js';
import { intendedStatus } from '../results/response-failure.js';
import { lookupContext } from './completions.js';
import { lookUp, toSdkResult } from './protocol-error.js';

const describeResource = ({ info: { name, title, description, mimeType }, options }: Resource) => ({
  name,
  title,
  description,
  mimeType,
  _meta: options.meta,
});

export async function listTemplates(
  server: Server,
  caller: Caller,
): Promise<ListResourceTemplatesResult> {
  const visible = await caller.grant.visible(server.catalog.resources);
  const templates = visible.filter(({ template }) => template);
  return {
    resourceTemplates: templates.map((one) => ({
      ...describeResource(one),
      uriTemplate: one.info.uriTemplate!,
    })),
  };
}

export async function listResources(server: Server, caller: Caller): Promise<ListResourcesResult> {
  const visible = await caller.grant.visible(server.catalog.resources);
  const lists = visible.map(async (entry) => {
    const { info, options } = entry;
    if (info.uri) return [{ ...describeResource(entry), uri: info.uri }];
    if (!options.list || !caller.grant.hasScopesFor(entry)) return [];
    return lookUp(server, entry, async () => {
      // Copy only these fields, because `list` may return whole database rows.
      const items = (await options.list!(lookupContext(server, caller))).map(
        ({ uri, name, title, description, mimeType = info.mimeType }) => ({
          uri,
          name,
          title,
          description,
          mimeType,
        }),
      );
      if (items.some(({ uri, name }) => typeof uri !== 'string' || typeof name !== 'string')) {
        throw new TypeError('`list` must give each resource a `uri` and a `name`.');
      }
      checkResultSize(items, server.settings);
      return keepAdmitted(
        server,
        caller,
        entry,
        items,
        ({ uri }) => entry.template!.match(uri) ?? {},
      );
    });
  });
  return { resources: (await Promise.all(lists)).flat() };
}

export function toReadResult(
  uri: string,
  outcome: CallOutcome<'resource'>,
): ReadResourceResult | InputRequiredResult {
  if (
    outcome instanceof Failure &&
    (intendedStatus(outcome) === 404 || outcome.error.code === 'invalid_arguments')
  )
    throw new ResourceNotFoundError(uri);
  return toSdkResult(outcome, (contents) => ({ contents }));
}
