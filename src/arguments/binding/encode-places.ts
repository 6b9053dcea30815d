import { maxHeaderSize } from 'node:http';
import type { BoundArguments } from '../../routing/target.js';
import { asText, type Refuse } from './as-text.js';
import type { Binding, Place } from './binding.interface.js';
import { encodeQuery } from './encode-query.js';
import { argumentName, type PlaceValues } from './places.js';
import { isRequired, quoted } from './problem-text.js';

const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]{0,8192}$/;
const MAX_PROBLEMS = 200;

/** Encodes the values for a request, and adds a problem for each that cannot be encoded. */
export function encodePlaces(
  placed: PlaceValues,
  binding: Binding,
  problems: string[],
): BoundArguments {
  const refuser =
    (place: Place): Refuse =>
    (name, clause) => {
      // A bad `fixed` value is a server error, since the agent cannot correct it.
      const culprit = binding.fixed.find(({ targets }) =>
        targets.some(({ place: its, path }) => its === place && !path[1] && path[0]?.name === name),
      );
      if (culprit)
        throw new Error(
          `\`fixed\` gave "${culprit.option}" a value that the ${place} cannot carry.`,
        );
      if (problems.length >= MAX_PROBLEMS) return;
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
    // More elements than this make a URL that is refused anyway.
    const texts = (isList ? value.slice(0, maxHeaderSize) : [value]).map((item) =>
      asText(item, name, refuser('params')),
    );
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
