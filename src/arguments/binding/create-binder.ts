import { ArgumentError } from '../../common/argument.error.js';
import { isRecord } from '../../common/is-record.js';
import type { BoundArguments } from '../../routing/target.js';
import type { createValidatorFactory } from '../../schema/json/json-validator.js';
import { writeJsonSchema } from '../../schema/json/write-json-schema.js';
import type { Signature } from '../signature.interface.js';
import { ArgumentReader } from './argument-reader.js';
import { asText, type Refuse } from './as-text.js';
import type { Binding, Place } from './binding.interface.js';
import { encodeQuery, hintOnList } from './encode-query.js';
import { explainArguments } from './explain-arguments.js';
import { fillFixed, type PlaceValues } from './fill-fixed.js';
import { isRequired, quoted, shortList } from './problem-text.js';

const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]{0,8192}$/;

export function createBinder(
  binding: Binding,
  validatorFor: ReturnType<typeof createValidatorFactory>,
): Pick<Signature, 'bind' | 'tidy' | 'faultsOf' | 'explain'> {
  const { root, standalone, fixed } = binding;
  const checked = standalone ?? root;
  const validate = validatorFor(
    () => writeJsonSchema(checked, 'check', binding.flat ? 1 : 2).schema,
  );

  return {
    async bind(args, caller) {
      const reader = new ArgumentReader('request');
      const { problems } = reader;
      const placed = sortIntoPlaces(
        reader.read(args ?? {}, root) as Record<string, unknown>,
        binding,
      );
      for (const name of Object.keys(placed.headers)) {
        if (caller.headers[name.toLowerCase()] !== undefined) delete placed.headers[name];
      }
      if (fixed.length > 0) await fillFixed(placed, fixed, caller.authorization);
      if (binding.body && placed.body === undefined) problems.push(isRequired('body'));

      const bound = encodePlaces(placed, binding, problems);
      if (problems.length === 0) return bound;
      // The app will not see this call, so its faults are named here too: one retry must do.
      const explanation = await explainArguments(args ?? {}, checked, validate);
      throw new ArgumentError(shortList([...problems, ...explanation.problems]));
    },

    tidy: (args) => new ArgumentReader('check').read(args, root) as Record<string, unknown>,

    faultsOf: async (args) => shortList((await explainArguments(args, checked, validate)).problems),

    async explain(args) {
      const { problems, glossary } = await explainArguments(args ?? {}, checked, validate);
      if (standalone) return shortList(problems);
      return shortList([...problems, ...glossary, ...hintsOnLists(args ?? {}, binding)]);
    },
  };
}

function hintsOnLists(args: unknown, binding: Binding): string[] {
  const values = new ArgumentReader('request').read(args, binding.root) as Record<string, unknown>;
  return Object.entries(sortIntoPlaces(values, binding).query).flatMap(([name, value]) => {
    const hint = hintOnList(name, value, binding.query);
    return hint ? `${quoted(argumentName('query', name, binding))} ${hint}` : [];
  });
}

function sortIntoPlaces(values: Record<string, unknown>, { flat, body }: Binding): PlaceValues {
  const placed: PlaceValues = {
    params: {},
    query: {},
    headers: {},
    body: body === 'object' ? {} : undefined,
  };
  for (const name of Object.keys(values)) {
    const value = values[name];
    if (flat) {
      const holder = placed[flat.places.get(name) ?? flat.otherwise ?? 'body'];
      (holder as Record<string, unknown>)[name] = value;
    } else if (name === 'body') placed.body = value;
    else if (isRecord(value)) placed[name as Exclude<Place, 'body'>] = value;
  }
  return placed;
}

function encodePlaces(placed: PlaceValues, binding: Binding, problems: string[]): BoundArguments {
  const refuser =
    (place: Place): Refuse =>
    (name, clause) => {
      problems.push(`${quoted(argumentName(place, name, binding))} ${clause}`);
    };

  const params: Record<string, string> = {};
  for (const { name, optional, wildcard } of binding.pathParameters) {
    const value = Object.hasOwn(placed.params, name) ? placed.params[name] : undefined;
    if (value === undefined) {
      if (!optional) problems.push(isRequired(argumentName('params', name, binding)));
      continue;
    }
    const isList = (wildcard || binding.joinsPathLists) && Array.isArray(value);
    const texts = (isList ? value : [value]).map((item) => asText(item, name, refuser('params')));
    params[name] = texts.join(wildcard ? '/' : ',');
  }

  const headers: Record<string, string> = {};
  for (const name of Object.keys(placed.headers)) {
    const refuse = refuser('headers');
    const text = asText(placed.headers[name], name, refuse);
    if (HEADER_VALUE.test(text)) headers[name.toLowerCase()] = text.trim();
    else refuse(name, 'must be one line of at most 8192 Latin-1 characters.');
  }

  const query = encodeQuery(placed.query, binding.query, refuser('query'));
  return { params, query, body: placed.body, headers };
}

/** What the agent calls a field of the request. A `fixed` one is not the agent's to mend. */
function argumentName(place: Place, name: string, { root, flat, fixed }: Binding): string {
  const culprit = fixed.find(({ targets }) =>
    targets.some((target) => target.place === place && target.name === name),
  );
  if (culprit)
    throw new Error(`\`fixed\` gave "${culprit.option}" a value that the ${place} cannot carry.`);
  const object = flat ? root.object : root.object?.arguments.get(place)?.shape.object;
  const [alias = name] =
    [...(object?.arguments ?? [])].find(([, field]) => field.name === name) ?? [];
  return flat ? alias : `${place}.${alias}`;
}
