import { findMarker, REDACTED } from '../../common/markers.js';
import { isRecord } from '../../common/objects.js';
import { mayBeRounded } from '../../json/exact-numbers.js';
import { LEVELS_ABOVE_ARGUMENTS } from '../../json/scanner.js';
import { findVariant } from '../../schema/combine-shapes.js';
import {
  allows,
  detectJsonType,
  type Field,
  type ObjectShape,
  type Shape,
} from '../../schema/shape.js';
import { Findings } from './findings.js';
import { mustBe, quoted } from './problem-text.js';
import { readBack, TOO_DEEP } from './read-back.js';
import {
  awaitsFixed,
  pathsInsideMember,
  withoutHolders,
  type ReservedPath,
} from './reserved-paths.js';

type Paths = readonly ReservedPath[];

const UNKNOWN: Shape = {};
const NO_PATHS: Paths = [];
/** Limits failed parses, each of which costs as much as reading a thousand values. */
const MAX_BROKEN_TEXTS = 1000;

/**
 * Normalises a call's arguments to the one form that is checked, shown to the user and sent. It
 * undoes what hosts and models do, such as sending an object as JSON text, and refuses names that
 * the tool does not take. It leaves validation to the app, and never mutates its input.
 */
export class ArgumentReader {
  readonly findings = new Findings();
  private brokenTexts = 0;

  constructor(
    private readonly reserved: Paths,
    private readonly maxDepth: number,
    private readonly isNestedByPlace = false,
  ) {}

  read(sent: unknown, shape: Shape, paths = NO_PATHS): unknown {
    const value = typeof sent === 'string' ? this.readText(sent, shape, paths) : sent;
    // Insist on the type here: another could smuggle in a reserved name, or not hold a fixed value.
    const mustFit = holdsArguments(shape) || (awaitsFixed(paths) && canHoldFields(shape));
    if (mustFit && !isHolder(value, shape)) {
      this.findings.refuse((path) => mustBe(path, shape.type ?? 'object'));
    } else if (Array.isArray(value)) return this.readList(value, shape.items ?? UNKNOWN, paths);
    else if (isRecord(value)) return this.readObject(value, findVariant(value, shape), paths);
    else if (typeof value === 'number' && mayBeRounded(value)) {
      this.findings.refuse(
        (path) =>
          `${quoted(path)} is too large for a number. It has more digits than stay exact, so send it as a string.`,
      );
    } else if (typeof value === 'string') this.refuseMarker(value);
    return value;
  }

  private refuseMarker(text: string): void {
    const marker = findMarker(text);
    if (!marker) return;
    const advice =
      marker === REDACTED
        ? 'stands for a secret that you were not shown. Sending it would overwrite the real value, so leave it out.'
        : 'marks a text that was cut short. Sending it would lose the rest, so read the whole text first.';
    this.findings.refuse((path) => `${quoted(path)} holds "${marker}", which ${advice}`);
  }

  /**
   * Hosts may send an object, a list or null as JSON text. It is parsed only where a string cannot
   * be what was meant. Any other text is left for the app to validate.
   */
  private readText(text: string, shape: Shape, paths: Paths): unknown {
    const mayBeText = allows(shape, 'string');
    if (mayBeText && paths.length === 0) return text;
    if (text === 'null') return shape.nullable && !mayBeText ? null : text;

    const value = this.parse(text);
    if (!value) return text;
    const isMeant = !mayBeText || awaitsFixed(paths);
    if (isMeant && allows(shape, detectJsonType(value))) return value;
    // The text is sent as it is, but the app may parse it, so check it for reserved names.
    if (paths.length > 0) this.read(value, UNKNOWN, paths.map(withoutHolders));
    return text;
  }

  private parse(text: string): object | undefined {
    if (!/^\s*[[{]/.test(text)) return undefined;
    if (this.brokenTexts >= MAX_BROKEN_TEXTS) {
      this.findings.refuse(() => `More than ${MAX_BROKEN_TEXTS} values are broken JSON text.`);
      return undefined;
    }
    const levels = this.maxDepth - LEVELS_ABOVE_ARGUMENTS - this.findings.steps.length;
    const value = readBack(text, levels);
    if (value === undefined) this.brokenTexts++;
    if (value !== TOO_DEEP) return value;
    this.findings.refuse(
      (path) => `${quoted(path)} nests deeper than limits.maxDepth (${this.maxDepth}).`,
    );
    return undefined;
  }

  private readList(sent: unknown[], items: Shape, paths: Paths): unknown[] {
    const { steps } = this.findings;
    let result = sent;
    for (let index = 0; index < sent.length; index++) {
      steps.push(index);
      const value = this.read(sent[index], items, paths);
      steps.pop();
      if (value === sent[index]) continue;
      if (result === sent) result = [...sent];
      result[index] = value;
    }
    return result;
  }

  /** The reserved paths here. A name is refused in every place, but filled in only in its own. */
  private reservedHere(): Paths {
    if (!this.isNestedByPlace) return this.reserved;
    const [place] = this.findings.steps;
    return this.reserved.map((path) => (path.place === place ? path : withoutHolders(path)));
  }

  private readObject(
    sent: Record<string, unknown>,
    object: ObjectShape | undefined,
    inherited: Paths,
  ): Record<string, unknown> {
    const { findings } = this;
    const content = object?.content;
    const paths = content?.reserved?.size ? this.reservedHere() : inherited;
    const isClosed = (content?.reserved || content?.closed) && !content.rest;
    const result: Record<string, unknown> = {};
    let isChanged = false;
    let unknown: string[] | undefined;
    let stripped: string[] | undefined;

    for (const key of Object.keys(sent)) {
      const given = sent[key];
      isChanged ||= given === undefined;
      if (given === undefined) continue;
      const field = object?.arguments.get(key) ?? object?.aliased.get(key);
      const name = field?.name ?? key;
      const inside = paths.length > 0 ? pathsInsideMember(name, given, paths, !!field) : paths;
      let value: unknown;

      findings.steps.push(key);
      if (!inside || (key === '__proto__' && (object || paths.length > 0))) {
        findings.refuse((path) => `${quoted(path)} cannot be set. Leave it out.`);
      } else if (!field && isClosed) (unknown ??= []).push(key);
      else if (given === null && isUnset(field, object)) findings.noteNull();
      else if (Object.hasOwn(result, name)) {
        findings.refuse(
          (path) => `${quoted(path)} was also sent under another name. Send it once.`,
        );
      } else {
        if (!field && object && isStripped(key, object)) (stripped ??= []).push(key);
        if (!field && content?.isUnknown && content.reserved) findings.noteGuess();
        value = this.read(given, field?.shape ?? content?.rest ?? UNKNOWN, inside);
        result[name] = value;
      }
      findings.steps.pop();
      isChanged ||= value !== given || name !== key;
    }
    if (object && unknown) findings.refuseUnknown(unknown, object);
    if (object && stripped) findings.noteStripped(stripped, object);
    return isChanged ? result : sent;
  }
}

/** Whether null means "not set", as it does for an argument. In a map, null is data. */
function isUnset(field: Field | undefined, object: ObjectShape | undefined): boolean {
  if (!field) return !!object?.content.reserved && !object.content.rest?.nullable;
  const { nullable, type, types } = field.shape;
  const takesAnything = field.required && !type && !types;
  return !nullable && !takesAnything;
}

function isStripped(key: string, { content }: ObjectShape): boolean {
  if (content.strict) return false;
  const known = content.fields.find(({ name, property }) => name === key || property === key);
  return known ? known.hidden === 'dropped' : !!content.strips && !content.rest;
}

function holdsArguments({ object, items }: Shape): boolean {
  return !!object?.content.reserved || (!!items && holdsArguments(items));
}

function canHoldFields(shape: Shape): boolean {
  return allows(shape, 'object') || allows(shape, 'array');
}

/**
 * Whether a value can hold a fixed value. An empty list cannot, so it passes only as a declared
 * list.
 */
function isHolder(value: unknown, shape: Shape): boolean {
  if (!Array.isArray(value)) return isRecord(value) && allows(shape, 'object');
  const isDeclaredList = shape.type === 'array' || !!shape.items?.object;
  return isDeclaredList || (!shape.object && allows(shape, 'array') && value.length > 0);
}
