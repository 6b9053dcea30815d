// Works out one call twice: as a REST client would send it, and as an agent would.
import { TENANT } from './plan.js';
import { restQuery } from './rest-query.js';
import { anything, map, SCALARS, text, wrongValue } from './values.js';

const publishedName = (name) => (name === 'état' ? 'etat' : name);
const isOpen = (part) => part?.kind === 'open';

/**
 * Gives the HTTP `request`, the tool's `args`, and what the manual says is `expected` of the tool
 * beyond the same answer: a `refusal`, or a `notice`. `mayNotice` leaves the notice open, and
 * `mayRefuseFalse` the refusal of a write whose `false` the pipe might read as `true`.
 */
export function planCall(dice, route, app) {
  const expected = {};
  const [rest, args] = [{}, {}];
  const add = (place, pair) => ([rest[place], args[place]] = pair);
  if (route.params.length > 0) add('params', pathValues(dice, route, app, expected));
  for (const place of ['query', 'body']) {
    if (route[place]) add(place, new Filler(dice, place, route, app, expected).fill());
  }
  const headers = {};
  if (dice.chance(0.9)) headers.authorization = dice.chance(0.9) ? 'Bearer admin' : 'Bearer guest';
  if (route.options.headers && dice.chance(0.7)) {
    const note = dice.pick(['plain', 'a, b; c="d"', ' padded ', 'café', 7]);
    add('headers', [{ 'x-note': note }, { 'X-Note': note }]);
  }

  const segments = route.params.map(({ name, isWildcard }) => {
    const value = String(rest.params[name]);
    return (isWildcard ? value.split('/') : [value]).map(encodeURIComponent).join('/');
  });
  const query = rest.query ? restQuery(rest.query, route, app.isNested, expected) : '';
  if (expected.losesValue) {
    if (route.method === 'GET') expected.notice = true;
    else expected.refusal ??= 'a write that would lose a value';
  }
  const request = {
    method: route.method,
    path: [app.prefix, route.name, ...segments].join('/') + (query && `?${query}`),
    headers: { ...headers, ...rest.headers },
    body: rest.body && JSON.stringify(rest.body),
  };
  return { request, headers, args: layOut(dice, args, route), expected };
}

function pathValues(dice, { params }, app, expected) {
  const entries = params.map(({ name, type, isWildcard }) => {
    const value = isWildcard
      ? dice.times(1, 3, () => text(dice)).join('/')
      : SCALARS[dice.chance(0.03) ? 'string' : type](dice);
    const segments = isWildcard ? value.split('/') : [value];
    if (segments.some((segment) => /^\.{0,2}$/.test(segment))) expected.refusal = 'a path segment';
    const published = isWildcard && app.platform === 'fastify' ? 'path' : name;
    return [name, value, published, dice.chance(0.3) ? String(value) : value];
  });
  return [
    Object.fromEntries(entries.map(([name, value]) => [name, value])),
    Object.fromEntries(entries.map(([, , name, value]) => [name, value])),
  ];
}

/** Makes the values of a query or a body, each as a pair: for REST, and as the agent sends it. */
class Filler {
  constructor(dice, place, route, app, expected) {
    Object.assign(this, { dice, place, route, app, expected, part: route[place] });
  }

  fill() {
    const { dice, part, expected } = this;
    if (part.kind === 'list') return this.list(() => this.object(part));
    if (part.kind !== 'open') return this.object(part);
    const sent = map(dice, 3);
    const keepsNull = this.place === 'body' && this.route.options.nullable;
    const kept = Object.entries(sent).filter(([, value]) => value !== null || keepsNull);
    // A key is either dropped for being null, or passed on to a shape that may ignore it.
    if (Object.keys(sent).length > 0) expected.notice = true;
    return this.withReserved(part, [Object.fromEntries(kept), sent]);
  }

  object(holder) {
    const { dice, expected, part } = this;
    // What `fixed` adds comes after the agent's own keys.
    const [rest, sent, added] = [{}, {}, {}];
    for (const field of holder.fields) {
      if (field.isReserved) continue;
      const name = dice.chance(0.8) ? publishedName(field.name) : field.name;
      if (dice.chance(field.isRequired ? 0.98 : 0.6)) {
        [rest[field.name], sent[name]] = this.value(field);
        continue;
      }
      if (field.holdsFixed && !field.isList) {
        added[field.name] = { [part.reserved.name]: TENANT };
        if (this.place === 'body' && /PATCH|PUT/.test(this.route.method))
          expected.refusal = 'an update without the object that holds a fixed value';
      }
      if (field.holdsFixed || !dice.chance(0.15)) continue;
      sent[name] = null;
      const clearsAll = this.place === 'body' && this.route.options.nullable && !field.isRequired;
      if (field.isNullable || clearsAll) rest[field.name] = null;
      else expected.notice = true;
    }
    // In flat arguments, an unknown one goes to the place of unknown shape, if there is one.
    const canStray = holder === part && [this.route.query, this.route.body].some(isOpen);
    if (dice.chance(0.01) && !canStray) {
      rest.typo = sent.typo = anything(dice, 0) ?? 1;
      if (holder === part) expected.refusal = 'an unknown argument';
      else expected.mayNotice = true;
    }
    return this.withReserved(holder, [{ ...rest, ...added }, sent]);
  }

  withReserved(holder, [rest, sent]) {
    const { reserved } = this.part;
    if (!reserved || holder !== (reserved.parent ?? this.part)) return [rest, sent];
    if (this.dice.chance(0.03)) {
      sent[this.dice.pick([reserved.name, `${this.place}_tenant`])] = 'theirs';
      this.expected.refusal = 'an omitted or fixed field';
    }
    return [reserved.isFixed ? { ...rest, [reserved.name]: TENANT } : rest, sent];
  }

  value(field) {
    const { dice, app, place, expected } = this;
    const one = () => {
      if (field.fields) return this.object(field);
      const value = SCALARS[field.type](dice);
      const converts = app.validation.transformOptions.enableImplicitConversion;
      if (value === false && place === 'query' && converts) {
        expected[this.route.method === 'GET' ? 'mayNotice' : 'mayRefuseFalse'] = true;
      }
      return [value, value];
    };
    if (!field.holdsFixed && dice.chance(0.02)) return Array(2).fill(wrongValue(dice));
    const [rest, sent] = field.isList ? this.list(one) : one();
    const isCompound = field.isList || field.fields || field.type === 'map';
    if (isCompound) return [rest, dice.chance(0.15) ? JSON.stringify(sent) : sent];
    return [rest, place === 'query' && dice.chance(0.3) ? String(sent) : sent];
  }

  list(one) {
    const pairs = this.dice.chance(0.01)
      ? this.dice.times(21, 23, one)
      : this.dice.times(0, 3, one);
    return [pairs.map(([rest]) => rest), pairs.map(([, sent]) => sent)];
  }
}

/** Flat, or nested by place, by the manual's rule. */
function layOut(dice, args, { params, query, body, options }) {
  const parts = [query, body].filter(Boolean);
  const names = [params, ...parts.map(({ fields }) => fields)].flat().map(({ name }) => name);
  const isNested =
    options.arguments === 'nested' ||
    new Set(names).size < names.length ||
    body?.kind === 'list' ||
    (isOpen(query) && isOpen(body));
  if (!isNested) return Object.assign({}, ...Object.values(args));
  const entries = Object.entries(args).map(([place, values]) => [
    place,
    dice.chance(0.1) ? JSON.stringify(values) : values,
  ]);
  return Object.fromEntries(entries);
}
