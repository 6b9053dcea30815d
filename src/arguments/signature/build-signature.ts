import { ConfigurationError } from '../../common/configuration.error.js';
import { readHandlerParameters } from '../../nest/handler-parameters.js';
import { documentedDescription, createParameterLookup } from '../../nest/swagger.js';
import { writeJsonSchema } from '../../schema/json/write-json-schema.js';
import { createBinder } from '../binding/create-binder.js';
import { readRequestFormat } from '../body/request-format.js';
import type { Signature, SignatureSource } from '../signature.interface.js';
import { allowNulls, warnOfDroppedNulls } from './allow-nulls.js';
import { findAlwaysTrue } from './always-true.js';
import { buildOutput } from './build-output.js';
import { describeArguments } from './describe-arguments.js';
import { argumentParameters, listMetadataOwners } from './handler.metadata.js';
import { adoptInputJsonSchema, resolveInputJsonSchema } from './input-json-schema.js';
import { layOutArguments } from './lay-out-arguments.js';
import { readQueryFormat } from './query-format.js';
import { readPlaces } from './read-places.js';
import { refusedOptions } from './refused-options.js';
import { reportAlwaysTrue } from './report-always-true.js';
import { reportWritten } from './report-written.js';
import { refusePromised, reserveFields } from './reserve-fields.js';
import {
  createSignatureCache,
  type SignatureCache,
  type SignatureContext,
} from './signature-context.js';

/**
 * Builds a tool's input and output. Rejects with a `ConfigurationError` that holds every problem.
 */
export async function buildSignature(
  source: SignatureSource,
  cache: SignatureCache = createSignatureCache(),
): Promise<Signature> {
  const { options, route, handler } = source;
  const problems = refusedOptions(source);
  if (problems.length > 0) throw new ConfigurationError(problems);
  const reader = await cache.reader();
  const warningKinds = new Map<string, string>();
  const warn = (kind: string, text: string): void => void warningKinds.set(text, kind);
  const context: SignatureContext = {
    cache,
    reader,
    handlerParameters: handler ? readHandlerParameters(handler.type, handler.methodName) : [],
    documentedIn: createParameterLookup(listMetadataOwners(handler)),
    sourceTypes: handler && source.findSourceTypes?.(handler.type, handler.methodName, warn),
    problems,
    warn,
    ...source,
  };

  const parameters = argumentParameters(context);
  const shapes = await readPlaces(parameters, context);
  const format = await readRequestFormat(shapes, context);
  const custom = await resolveInputJsonSchema(context);
  const isAlwaysForm = !!format?.isForm?.({});
  allowNulls(shapes, isAlwaysForm, context);
  describeArguments(shapes, context);
  const booleans = await findAlwaysTrue(parameters, shapes);
  const reservation = reserveFields(shapes, context);
  const alwaysTrue = reportAlwaysTrue(booleans, reservation, context);
  if (!custom && !isAlwaysForm) warnOfDroppedNulls(shapes, context);
  const declared = layOutArguments(
    shapes,
    options.arguments === 'nested' || !!format?.needsNesting,
  );
  const layout = custom ? adoptInputJsonSchema(custom, declared, shapes, context) : declared;
  if (custom) refusePromised(reservation, layout, context);

  const written = custom
    ? { schema: custom, warnings: new Set<string>() }
    : writeJsonSchema(layout.root, 'input', layout.flat ? 1 : 2);
  const inputSchema = reportWritten(written, 'input', context);
  const output = await buildOutput(context);
  const query = await readQueryFormat(parameters, shapes, reservation.fixed, context);
  if (problems.length > 0) throw new ConfigurationError(problems);

  const body = shapes.get('body');
  const binder = createBinder(
    {
      standalone: route ? undefined : declared.root,
      fixed: reservation.fixed,
      reserved: reservation.reserved,
      body: body?.types?.includes('array') ? 'array' : body?.type,
      pathParameters: route?.pathParameters ?? [],
      query,
      alwaysTrue,
      isForm: format?.isForm,
      writes: source.writes,
      ...layout,
    },
    cache.validatorFor,
  );
  const warnings = [...warningKinds.keys()];
  const description = handler && documentedDescription(handler.type, handler.methodName);
  return {
    inputSchema,
    ...output,
    description: description ?? context.sourceTypes?.description,
    hasUnknownArguments:
      !custom && [...shapes.values()].some((one) => one.object?.content.isUnknown),
    warnings,
    warningKinds,
    ...binder,
    ...format?.adapt(binder.bind, layout),
  };
}
