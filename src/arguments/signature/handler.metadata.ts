import type { HandlerParameter } from '../../nest/handler-parameters.js';
import { readDeclaredPipes, readSerializerOptions } from '../../nest/metadata.js';
import type { ValidationSettings } from '../../nest/pipes.js';
import type { Place } from '../binding/binding.interface.js';
import type { SignatureSource } from '../signature.interface.js';
import type { SignatureContext } from './signature-context.js';

type Method = SignatureSource['handler'];

/** The places that a handler's parameters are read from. */
export type ParameterPlace = Exclude<Place, 'headers'>;

/** One `@Param()`, `@Query()` or `@Body()`. */
export interface Parameter extends Omit<HandlerParameter, 'kind'> {
  readonly place: ParameterPlace;
  /** Global, class, method and parameter pipes, in the order in which they run. */
  readonly pipes: readonly object[];
}

/** The handler's class and method: the two objects on which decorators leave metadata. */
export function listMetadataOwners(handler: Method): object[] {
  if (!handler) return [];
  return [
    handler.type,
    (handler.type.prototype as Record<string, object>)[handler.methodName] ?? {},
  ];
}

/** The pipes that every parameter of the handler passes. */
export function sharedPipes({ handler, globalPipes }: SignatureSource): object[] {
  return globalPipes.concat(...listMetadataOwners(handler).map(readDeclaredPipes));
}

/** The parameters that a call's arguments reach. */
export function argumentParameters(context: SignatureContext): Parameter[] {
  const shared = sharedPipes(context);
  const parameters: Parameter[] = [];
  for (const { kind: place, index, key, type, schema, pipes } of context.handlerParameters) {
    if (place === 'params' || place === 'query' || place === 'body')
      parameters.push({ place, index, key, type, schema, pipes: shared.concat(pipes) });
  }
  return parameters;
}

/** Nest 12's `@SerializeOptions({ schema })`, from the method or else its class. */
export function readSerializer(handler: Method): { schema: unknown; isOwn: boolean } | undefined {
  const [shared, own] = listMetadataOwners(handler).map(
    (owner) => readSerializerOptions(owner)?.schema,
  );
  const schema = own ?? shared;
  return schema ? { schema, isOwn: !!own } : undefined;
}

/** The options of `@SerializeOptions()` that remove a class's fields from a result. */
export function readSerializerSettings(handler: Method): ValidationSettings[] {
  const options = listMetadataOwners(handler).map(readSerializerOptions).findLast(Boolean);
  return options
    ? [{ transformOptions: { excludePrefixes: options.excludePrefixes, version: options.version } }]
    : [];
}
