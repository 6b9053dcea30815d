import {
  ResourceNotFoundError,
  type InputRequiredResult,
  type ListResourcesResult,
  type ListResourceTemplatesResult,
  type ReadResourceResult,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Resource } from '../catalog/catalog.interface.js';
import { Refusal } from '../common/refusal.js';
import { invoke, type CallRequest } from '../invocation/invoke.js';
import type { Server } from '../invocation/server.interface.js';
import { Failure, sizeFailure, type ErrorBody } from '../results/failure.js';
import { lookupContext } from './completions.js';
import { lookUp, orThrow, toSdkResult } from './protocol-error.js';

const about = ({ info: { name, title, description, mimeType }, options }: Resource) => ({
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
      ...about(one),
      uriTemplate: one.info.uriTemplate!,
    })),
  };
}

export async function listResources(server: Server, caller: Caller): Promise<ListResourcesResult> {
  const visible = await caller.grant.visible(server.catalog.resources);
  const lists = visible.map(async (entry) => {
    const { info, options } = entry;
    if (info.uri) return [{ ...about(entry), uri: info.uri }];
    if (!options.list || !caller.grant.hasScopesFor(entry)) return [];
    return lookUp(server, entry, async () => {
      // Only these fields: `list` may well return whole database rows.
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
      return sizeFailure(items, server.settings) ?? items;
    });
  });
  return { resources: (await Promise.all(lists)).flat() };
}

export async function readResource(
  server: Server,
  caller: Caller,
  request: CallRequest<'resource'>,
): Promise<ReadResourceResult | InputRequiredResult> {
  const outcome = await invoke(server, caller, request);
  const error: Partial<ErrorBody> =
    outcome instanceof Failure ? outcome.error : outcome instanceof Refusal ? outcome : {};
  if (error.status === 404 || error.code === 'invalid_arguments')
    throw new ResourceNotFoundError(request.name);
  return toSdkResult(outcome, (contents) => ({ contents: orThrow(contents) }));
}
