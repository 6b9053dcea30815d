import type { Binding } from '../arguments/binding/binding.interface.js';
import { createBinder } from '../arguments/binding/create-binder.js';
import type { SignatureCache } from '../arguments/signature/signature-context.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { omitUndefined } from '../common/objects.js';
import { createRouteHandler } from '../dispatch/dispatch.js';
import { StandaloneHandler } from '../dispatch/standalone/standalone.handler.js';
import type { McpResourceOptions } from '../interfaces/entry-options.interface.js';
import type { Located, Resource } from './catalog.interface.js';
import { checkCompletions, describeEntry } from './describe-entry.js';
import { UriTemplate } from './uri-template.js';

export function describeResource(
  located: Located<McpResourceOptions>,
  cache: SignatureCache,
): Resource {
  const { target, standalone } = located;
  const { uri, uriTemplate, mimeType, complete } = located.options;
  if ((uri === undefined) === (uriTemplate === undefined)) {
    throw new ConfigurationError(['it needs one address. Give it either `uri` or `uriTemplate`.']);
  }
  const template = uriTemplate === undefined ? undefined : new UriTemplate(uriTemplate);
  const variables = template?.variables ?? [];
  const problems = checkCompletions(complete, variables);

  if (!/^[a-z][a-z\d+.-]*:/i.test(uri ?? uriTemplate!)) {
    problems.push(`"${uri ?? uriTemplate}" has no scheme. Write it like "notes://all".`);
  }
  if (uri?.includes('{')) problems.push('its `uri` has a variable. Give it as `uriTemplate`.');
  if (!template && 'list' in omitUndefined(located.options)) {
    problems.push('`list` is for templates, and a fixed `uri` lists itself. Remove `list`.');
  }
  if (!standalone && target.route.method !== 'GET') {
    problems.push(
      `reading must be safe, and it is a ${target.route.method} route. Use a GET route.`,
    );
  }
  for (const { name, optional } of target.template.parameters) {
    if (optional || variables.includes(name)) continue;
    problems.push(
      `nothing fills the route's parameter "${name}". Add {${name}} to \`uriTemplate\`.`,
    );
  }
  if (problems.length > 0) throw new ConfigurationError(problems);

  return {
    ...describeEntry(located, omitUndefined({ uri, uriTemplate, mimeType })),
    template,
    signature: createBinder(createBinding(located), cache.validatorFor),
    handler: standalone ? new StandaloneHandler(target, 'resource') : createRouteHandler(target),
  };
}

/**
 * For a route, the template's variables fill its path parameters, and the rest become its query.
 */
function createBinding({ target, standalone }: Located): Binding {
  const pathParameters = target.template.parameters;
  const places = new Map(pathParameters.map(({ name }) => [name, 'params' as const]));
  const flat = { places, otherwise: standalone ? 'body' : 'query' } as const;
  const body = standalone ? 'object' : undefined;
  return { root: {}, flat, body, fixed: [], pathParameters, query: {}, joinsPathLists: true };
}
