// Plans an app as plain data. app.js builds it, and call.js works out calls to it.

const NAMES = 'title count done kind tags owner due_at sortBy note price x-ref état'.split(' ');
const SCALARS = ['string', 'string', 'integer', 'number', 'boolean', 'enum', 'date', 'uuid'];
const PLATFORMS = ['express', 'fastify', 'express with a nested query parser', 'fastify'];
const ANSWERS = [...Array(12).fill('echo'), 'list', 'text', 'number', 'none', 'redirect', 'throw'];
const STYLES = [
  { explode: false },
  { style: 'form', explode: true },
  { style: 'pipeDelimited' },
  { style: 'spaceDelimited', explode: false },
];
const ROUTES = 50;

export const COLOURS = ['red', 'green', 'dark blue'];
export const TENANT = 'mine & ours';

export function planApp(dice, round) {
  const whitelist = dice.chance(0.7);
  return {
    platform: PLATFORMS[round % PLATFORMS.length],
    isNested: round % PLATFORMS.length === 2,
    prefix: dice.chance(0.3) ? '/api' : '',
    search: dice.chance(0.3),
    validation: {
      transform: dice.chance(0.8),
      whitelist,
      forbidNonWhitelisted: whitelist && dice.chance(0.3),
      transformOptions: { enableImplicitConversion: dice.chance(0.2) },
    },
    routes: Array.from({ length: ROUTES }, (_, index) => planRoute(dice, `r${index}`)),
  };
}

function planRoute(dice, name) {
  const method = dice.pick(['GET', 'GET', 'GET', 'POST', 'POST', 'PUT', 'PATCH', 'DELETE']);
  const params = dice.some(['id', 'slug', 'owner'], 0, 2).map((key) => ({
    name: key,
    type: dice.pick(['string', 'string', 'integer', 'uuid', 'enum']),
  }));
  if (dice.chance(0.1)) params.push({ name: 'rest', type: 'string', isWildcard: true });
  const hasBody = method !== 'GET' && (method !== 'DELETE' || dice.chance(0.2));
  const route = {
    name,
    method,
    params,
    query: dice.chance(hasBody ? 0.3 : 0.85) ? planQuery(dice) : undefined,
    body: hasBody ? planBody(dice) : undefined,
    isGuarded: dice.chance(0.3),
    answer: dice.pick(ANSWERS),
    options: {},
  };
  const { options, query, body } = route;
  if (dice.chance(0.15)) options.arguments = 'nested';
  if (dice.chance(0.15)) options.headers = ['X-Note'];
  if (query && dice.chance(0.2)) options.queryStyle = dice.pick(['json', 'brackets', 'comma']);
  if (body && dice.chance(0.2)) options.nullable = true;
  for (const [place, part] of Object.entries({ query, body })) {
    if (part && dice.chance(0.3)) reserve(dice, place, part, options);
  }
  return route;
}

function planQuery(dice) {
  const kind = dice.pick(['class', 'class', 'keyed', 'keyed', 'swagger', 'open']);
  if (kind === 'open') return { kind, fields: [] };
  const fields = planFields(dice, kind === 'class' ? 1 : 0, 0.2);
  for (const field of fields) {
    if (kind === 'keyed' && field.isList) {
      field.type = dice.pick(['string', 'number']);
      field.separator = dice.pick([',', ',', ';']);
    } else if (kind === 'swagger' && field.isList) field.style = dice.pick(STYLES);
    else if (kind === 'swagger' && dice.chance(0.2)) {
      Object.assign(field, { type: 'map', style: { style: 'deepObject' } });
    }
  }
  return { kind, fields };
}

function planBody(dice) {
  const kind = dice.pick(['class', 'class', 'class', 'zod', 'zod', 'list', 'open']);
  const fields = kind === 'open' ? [] : planFields(dice, 2, 0.4, true);
  for (const field of kind === 'class' ? fields : []) {
    // The key in the request, where the class has another name for it.
    if (!field.fields && dice.chance(0.1)) field.property = `${field.name}Inside`;
  }
  return { kind, fields };
}

function planFields(dice, depth, requiredShare, canBeNull = false) {
  return dice.some(NAMES, 1, 5).map((name) => {
    const isObject = depth > 0 && dice.chance(0.25);
    const isRequired = dice.chance(requiredShare);
    return {
      name,
      type: isObject ? 'object' : dice.pick(canBeNull ? [...SCALARS, 'map'] : SCALARS),
      fields: isObject ? planFields(dice, depth - 1, requiredShare, canBeNull) : undefined,
      isList: dice.chance(0.25),
      isRequired,
      isNullable: canBeNull && !isRequired && dice.chance(0.2),
    };
  });
}

/** Omits or fixes a new field, at the top of a place or one object down. */
function reserve(dice, place, part, options) {
  const holder = dice.pick([part, ...part.fields.filter(({ fields }) => fields)]);
  const isFixed = dice.chance(0.6);
  const name = `${place}Tenant`;
  part.reserved = { name, isFixed, parent: holder === part ? undefined : holder };
  if (part.kind !== 'open') holder.fields.push({ name, type: 'string', isReserved: true });
  // An object that holds a fixed value is always sent, and so is never null.
  if (isFixed && holder !== part) Object.assign(holder, { holdsFixed: true });

  // With no stated style, a flat parser would lose the fixed value, and the boot would stop.
  if (holder.holdsFixed && place === 'query') options.queryStyle ??= 'brackets';

  const path = [place, ...(holder === part ? [] : [holder.name]), name].join('.');
  if (isFixed) options.fixed = { ...options.fixed, [path]: dice.pick([TENANT, () => TENANT]) };
  else options.omit = [...(options.omit ?? []), path];
}
