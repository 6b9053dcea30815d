import { REDACTED } from '../common/markers.js';
import { decodeString, readJson, type JsonPart } from '../json/json-part.js';
import { isValidJson, QUOTE } from '../json/scanner.js';
import { findSuspects, type Suspect } from './find-suspects.js';
import type { Masking } from './masking.js';
import {
  isPairName,
  isPairValue,
  looksLikeCredential,
  classifySecretKey,
  MAY_HOLD_SECRET,
  URL_WITH_PASSWORD,
  type Secrecy,
} from './secret-names.js';

/** JSON with hidden keys removed and secrets redacted. */
export interface MaskedJson {
  readonly bytes: Buffer;
  /** The keys whose strings became `[REDACTED]`. */
  readonly redacted: ReadonlySet<string>;
  /** The keys that `hide` removed. */
  readonly removed: ReadonlySet<string>;
}

/** Under a secret key such as `apiKey`, these fields describe the secret and can be shown. */
const DESCRIBES = /(?:id|name|at|date|time|type|url|uri|prefix|email|status|scopes?)$/i;
const REDACTED_JSON = JSON.stringify(REDACTED);

interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Applies `hide` to valid JSON, and redacts secrets. Returns `undefined` if nothing changes. */
export function maskJson(json: Buffer, masking: Masking): MaskedJson | undefined {
  const suspects = findSuspects(json, masking);
  if (suspects.length === 0) return undefined;

  const masker = new JsonMasker(masking);
  const replacements: Replacement[] = [];
  for (const suspect of suspects) {
    const text = masker.maskSuspect(json, suspect);
    if (text !== undefined) replacements.push({ start: suspect.start, end: suspect.end, text });
  }
  if (replacements.length === 0) return undefined;
  const { redacted, removed } = masker;
  return { bytes: applyReplacements(json, replacements), redacted, removed };
}

function applyReplacements(json: Buffer, replacements: readonly Replacement[]): Buffer {
  // The original goes at the end of the target, and its kept parts move to the front. Moving
  // within one buffer is several times as fast as copying between two.
  const room = replacements.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  const target = Buffer.allocUnsafe(room + json.length);
  json.copy(target, room);
  let [from, to] = [0, 0];
  for (const { start, end, text } of replacements) {
    target.copyWithin(to, room + from, room + start);
    to += start - from;
    if (text !== '') to += target.write(text, to);
    from = end;
  }
  target.copyWithin(to, room + from);
  return target.subarray(0, to + json.length - from);
}

/** Each `mask` method returns a value's new text, or `undefined` if the value does not change. */
export class JsonMasker {
  readonly redacted = new Set<string>();
  readonly removed = new Set<string>();
  private keys: string[] = [];
  /** A cache, because the rows of a list repeat the same few keys. */
  private readonly secrecies = new Map<string, Secrecy | undefined>();

  constructor(private readonly masking: Masking) {}

  maskSuspect(json: Buffer, { start, end, keys, secrecy, isHidden }: Suspect): string | undefined {
    if (isHidden) {
      this.removed.add(keys.at(-1)!);
      return '';
    }
    this.keys = keys;
    const text = json.toString('utf8', start, end).trimEnd();
    if (json[start] === QUOTE) return this.maskString(text, secrecy);
    return secrecy || this.mayChange(text) ? this.mask(readJson(text), secrecy) : undefined;
  }

  private mayChange(json: string): boolean {
    return this.masking.hidesKeys || MAY_HOLD_SECRET.test(json);
  }

  /** `secrecy` is the classification of the key that holds the value. */
  mask(part: JsonPart, secrecy: Secrecy | undefined): string | undefined {
    if (part.kind === 'object') return this.maskObject(part, secrecy);
    if (part.kind === 'list') return this.maskList(part, secrecy);
    return part.kind === 'string' ? this.maskString(part.text, secrecy) : undefined;
  }

  /** `text` is the string as JSON, with its quotes. */
  private maskString(text: string, secrecy: Secrecy | undefined): string | undefined {
    const isJsonText = text[1] === '{' || text[1] === '[';
    if (!secrecy && !isJsonText && !text.includes('@')) return undefined;

    const value = decodeString(text);
    const isSecret =
      secrecy === 'certain' ||
      (secrecy === 'possible' && looksLikeCredential(value)) ||
      URL_WITH_PASSWORD.test(value);
    if (isSecret && value !== '' && this.masking.redactsSecrets && !this.isRevealed()) {
      this.redacted.add(this.keys.at(-1) ?? 'the result');
      return REDACTED_JSON;
    }
    // Settings are often stored as JSON text.
    if (!isJsonText || !this.mayChange(value) || !isValidJson(Buffer.from(value))) return undefined;
    const inner = this.mask(readJson(value), undefined);
    return inner && JSON.stringify(inner);
  }

  private maskList(list: JsonPart, secrecy: Secrecy | undefined): string | undefined {
    const elements = [...list.children()];
    // A pair such as `['Authorization', 'Bearer …']`.
    const [first] = elements;
    const isPair = list.count === 2 && first!.kind === 'string' && this.classify(first!.string);
    const texts = elements.map((element, at) =>
      this.mask(element, secrecy ?? (isPair && at === 1 ? 'possible' : undefined)),
    );
    if (texts.every((text) => text === undefined)) return undefined;
    return list.wrap(texts.map((text, at) => text ?? elements[at]!.text));
  }

  private maskObject(object: JsonPart, above: Secrecy | undefined): string | undefined {
    const members = [...object.children()];
    let changed: (string | undefined)[] | undefined;
    members.forEach((member, at) => {
      const { key } = member;
      this.keys.push(key);
      const isHidden = this.masking.hides(this.keys);
      if (isHidden) this.removed.add(key);
      const text = isHidden ? '' : this.mask(member, this.classifyMember(key, members, above));
      this.keys.pop();
      if (text !== undefined) (changed ??= [])[at] = text;
    });
    if (!changed) return undefined;
    const kept = members.flatMap((member, at) =>
      changed![at] === '' ? [] : member.label + (changed![at] ?? member.text),
    );
    return object.wrap(kept);
  }

  private classifyMember(
    key: string,
    siblings: readonly JsonPart[],
    above: Secrecy | undefined,
  ): Secrecy | undefined {
    const own = this.classify(key);
    if (own === 'certain') return own;
    if (isPairValue(key)) {
      const name = siblings.find(
        (one) => one.kind === 'string' && isPairName(one.key) && this.classify(one.string),
      )?.string;
      if (name && !this.masking.reveals([name])) return this.classify(name);
      if (above) return above;
    }
    return own ?? (above === 'certain' && !DESCRIBES.test(key) ? 'possible' : undefined);
  }

  private classify(name: string): Secrecy | undefined {
    if (!this.secrecies.has(name)) this.secrecies.set(name, classifySecretKey(name));
    return this.secrecies.get(name);
  }

  /** Revealing a key reveals all that is under it. */
  private isRevealed(): boolean {
    const { keys, masking } = this;
    return masking.revealsKeys && keys.some((_, at) => masking.reveals(keys.slice(0, at + 1)));
  }
}
