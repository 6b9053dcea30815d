import { portableName } from '../../schema/argument-names.js';
import { objectOf, type Field, type ObjectContent, type Shape } from '../../schema/shape.js';
import type { FixedField, Place } from '../binding/binding.interface.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

/** A field that an option names. In a place of unknown shape there is only the name. */
interface Match {
  readonly place: Place;
  readonly name: string;
  readonly field?: Field;
}

/** The fields of a place. Those of a list are the fields of its elements. */
function contentOf(shape: Shape): ObjectContent | undefined {
  if (shape.type === 'array') return contentOf(shape.items ?? {});
  const canBeObject = !shape.type || shape.type === 'object';
  return shape.object?.content ?? (canBeObject ? { fields: [], rest: {} } : undefined);
}

function mapContent(shape: Shape, change: (content: ObjectContent) => ObjectContent): Shape {
  if (shape.type === 'array') return { ...shape, items: mapContent(shape.items ?? {}, change) };
  const content = contentOf(shape);
  const variants = shape.union?.variants.map((variant) => mapContent(variant, change));
  const union = shape.union && variants && { ...shape.union, variants };
  return content ? { ...shape, ...objectOf(change(content)), union } : shape;
}

function spellingsOf({ name, property = name }: Pick<Field, 'name' | 'property'>): string[] {
  return [name, property, portableName(name)];
}

/** Finds `name` or `place.name` under any of its spellings, or else in the places that take any. */
function findMatches(given: string, shapes: PlaceShapes): Match[] {
  const known: Match[] = [];
  const open: Match[] = [];
  for (const [place, shape] of shapes) {
    const [, prefix, rest] = /^(params|query|body|headers)\.(.+)$/.exec(given) ?? [];
    const name = prefix === place && rest ? rest : given;
    const fold = (text: string): string => (place === 'headers' ? text.toLowerCase() : text);
    const content = contentOf(shape);
    for (const field of content?.fields ?? []) {
      const spellings = spellingsOf(field).map(fold);
      if (spellings.includes(fold(name))) known.push({ place, name: field.name, field });
    }
    // `user.role` would look as if it covered the field inside `user`.
    const isPlainName = !name.includes('.');
    if (content?.rest && isPlainName) open.push({ place, name });
  }
  return known.length > 0 ? known : open;
}

function noSuchField(option: string, name: string, shapes: PlaceShapes): string {
  const fields = [...shapes.values()].flatMap((shape) => contentOf(shape)?.fields ?? []);
  const names = new Set(fields.filter(({ hidden }) => hidden !== 'dropped').map((one) => one.name));
  const fix = names.size > 0 ? `Use one of: ${[...names].join(', ')}.` : 'Remove it.';
  const hint =
    option !== 'nullable' && name.includes('.') ? 'It takes only top-level fields. ' : '';
  return `\`${option}\` names "${name}", which is no field of it. ${hint}${fix}`;
}

/**
 * Takes the `omit` and `fixed` fields out of the shapes, and marks every place as one that
 * holds arguments. Gives what the server must fill in.
 */
export function reserveFields(shapes: PlaceShapes, context: SignatureContext): FixedField[] {
  const { options, problems } = context;
  const taken: Match[] = [];
  const fixed: FixedField[] = [];

  for (const name of options.omit ?? []) {
    const matches = findMatches(name, shapes);
    // In `PUT /items/:id`, to omit `id` can only mean the one in the body.
    const omissible = matches.filter(({ place, field }) => place !== 'params' || !field?.required);
    taken.push(...omissible);
    if (matches.length === 0) problems.push(noSuchField('omit', name, shapes));
    else if (omissible.length === 0) {
      problems.push(`\`omit\` names "${name}", which the path needs. Set it with \`fixed\`.`);
    }
  }
  for (const [name, value] of Object.entries(options.fixed ?? {})) {
    const matches = name === '__proto__' ? [] : findMatches(name, shapes);
    taken.push(...matches);
    fixed.push({
      option: name,
      value,
      targets: matches.map(({ place, name }) => ({ place, name })),
    });
    if (matches.length === 0) problems.push(noSuchField('fixed', name, shapes));
    else if (matches.every(({ field }) => field?.hidden === 'dropped')) {
      problems.push(
        `\`fixed\` names "${name}", which \`whitelist\` or @Exclude() removes before the handler ` +
          'sees it. Give it a validator, such as @Allow(), and do not exclude it.',
      );
    }
  }

  const reserved = new Set(taken.flatMap(({ field, name }) => spellingsOf(field ?? { name })));
  for (const [place, shape] of shapes) {
    const here = taken.filter((match) => match.place === place);
    const gone = new Set(here.flatMap(({ field, name }) => [name, field?.property ?? name]));
    const reserve = (content: ObjectContent): ObjectContent => {
      const fields = content.fields.filter(({ name }) => !gone.has(name));
      const hidden = fields.filter((field) => field.hidden === 'undocumented');
      for (const { name } of hidden.filter((field) => field.required)) {
        context.warn(
          'hidden-required',
          `"${name}" is required, but hidden from the schema. Set it with \`fixed\`.`,
        );
      }
      return { ...content, fields, reserved };
    };
    // A list of anything stays one, unless its elements must be searched for these names.
    const isFreeList = shape.type === 'array' && !shape.items?.object && here.length === 0;
    if (!isFreeList) shapes.set(place, mapContent(shape, reserve));
  }
  return fixed;
}

/** Lets null through for the body's fields that `nullable` names, as `field` or `field.inner`. */
export function allowNulls(shapes: PlaceShapes, { options, problems }: SignatureContext): void {
  for (const name of options.nullable ?? []) {
    const body = shapes.get('body');
    const changed =
      body && (withNullable(body, name) ?? withNullable(body, name.replace(/^body\./, '')));
    if (changed) shapes.set('body', changed);
    else if (findMatches(name, shapes).length === 0) {
      problems.push(noSuchField('nullable', name, shapes));
    } else {
      problems.push(`\`nullable\` names "${name}", but only a body can carry null. Remove it.`);
    }
  }
}

function withNullable(shape: Shape, path: string): Shape | undefined {
  const change = (field: Field): Field | undefined => {
    const spellings = spellingsOf(field);
    if (spellings.includes(path)) return { ...field, shape: { ...field.shape, nullable: true } };
    const head = spellings.find((spelling) => path.startsWith(`${spelling}.`));
    const inner = head && withNullable(field.shape, path.slice(head.length + 1));
    return inner ? { ...field, shape: inner } : undefined;
  };
  const content = contentOf(shape);
  if (content?.fields.some(change)) {
    return mapContent(shape, (own) => ({
      ...own,
      fields: own.fields.map((one) => change(one) ?? one),
    }));
  }
  if (!content?.rest || path.startsWith('body.')) return undefined;
  const added: Field = { name: path, required: false, shape: { ...content.rest, nullable: true } };
  return mapContent(shape, (own) => ({ ...own, fields: [...own.fields, added] }));
}
