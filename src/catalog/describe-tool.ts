import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import { createInputValidator } from '../arguments/input-validator.js';
import type { Signature } from '../arguments/signature.interface.js';
import { buildSignature } from '../arguments/signature/build-signature.js';
import type { SignatureCache } from '../arguments/signature/signature-context.js';
import {
  createRouteHandler,
  createUploadHandler,
  type Dispatch,
  type Handler,
} from '../dispatch/dispatch.js';
import { StandaloneHandler } from '../dispatch/standalone/standalone.handler.js';
import { getJobOptions } from '../interfaces/job.interface.js';
import { toStandardSchema } from '../interfaces/schema.interface.js';
import type { McpSignatureOptions, McpToolOptions } from '../interfaces/tool-options.interface.js';
import { describe } from '../schema/json/write-keywords.js';
import { findVerbOfChange } from './acting-gets.js';
import { withBothViewKeys } from './app-views.js';
import type { AppView, Located, Tool } from './catalog.interface.js';
import { describeEntry } from './describe-entry.js';
import { defaultTitle, verbAndPath } from './rules/route-defaults.js';

const UNKNOWN_ARGUMENTS =
  'Its arguments are not all known, so the app may ignore one that you guess.';

export function deriveHints({ options, target }: Located<McpToolOptions>): {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint?: boolean;
} {
  const { openWorldHint } = options;
  const isGet = target.method === 'GET' || target.method === 'HEAD';
  const isSafe = isGet && (options.readOnlyHint === true || !findVerbOfChange(target));
  const readOnlyHint = options.readOnlyHint ?? (isSafe && options.destructiveHint !== true);
  return {
    readOnlyHint,
    destructiveHint: options.destructiveHint ?? !readOnlyHint,
    idempotentHint: options.idempotentHint ?? (isSafe || ['PUT', 'DELETE'].includes(target.method)),
    ...(openWorldHint !== undefined && { openWorldHint }),
  };
}

export function buildEntrySignature(
  { options, owner, target, standalone }: Located<McpSignatureOptions>,
  { config, queryParser, flatForms, findSourceTypes }: AppView,
  cache: SignatureCache,
  writes = false,
): Promise<Signature> {
  const { type, methodName } = target.route;
  return buildSignature(
    {
      options,
      handler: owner.kind === 'definition' ? undefined : { type, methodName },
      route: standalone
        ? undefined
        : { method: target.method, pathParameters: target.template.parameters },
      globalPipes: config.getGlobalPipes(),
      queryParser,
      flatForms,
      findSourceTypes,
      writes,
    },
    cache,
  );
}

/** Creates the `Handler` that runs a tool or prompt. */
export async function createHandler(
  { kind, options, owner, target, standalone }: Located<McpSignatureOptions>,
  { findFaults, takesFiles }: Signature,
  { config }: AppView,
): Promise<Handler> {
  if (!standalone) return (takesFiles ? createUploadHandler : createRouteHandler)(target);
  const takesInput = owner.kind !== 'definition' || options.input;
  const check = takesInput
    ? await createInputValidator(target.route, options.input, config)
    : undefined;
  const validate =
    check && ((body: unknown, args: Dispatch['args']) => check(body, () => findFaults(args)));
  return new StandaloneHandler(target, kind, validate, toStandardSchema(options.output));
}

export async function describeTool(
  located: Located<McpToolOptions>,
  app: AppView,
  cache: SignatureCache,
): Promise<Tool> {
  const hints = deriveHints(located);
  const signature = await buildEntrySignature(located, app, cache, !hints.readOnlyHint);
  // A job's task ends with the status tool's result, which would fail this tool's output schema.
  const outputSchema = getJobOptions(located.options) ? undefined : signature.outputSchema;
  const schemas = { inputSchema: signature.inputSchema, ...(outputSchema && { outputSchema }) };
  const { options, target, standalone } = located;
  const titled = {
    title:
      options.title ??
      defaultTitle(
        target.route,
        options.name ?? (standalone ? target.route.methodName : undefined),
      ),
  };
  const entry = describeEntry(
    located,
    Object.assign(titled, hints, schemas),
    signature.description ?? (standalone ? undefined : verbAndPath(target.route)),
  );
  const { name, title, description } = entry.info;
  const listing = {
    name,
    title,
    description: signature.hasUnknownArguments
      ? describe(description, [UNKNOWN_ARGUMENTS])
      : description,
    ...schemas,
    annotations: hints,
    _meta: withBothViewKeys(located.options.meta),
  };
  return {
    signature,
    listing: listing as ToolListing,
    handler: await createHandler(located, signature, app),
    ...entry,
  };
}
