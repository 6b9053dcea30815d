import { REDACTED } from '../common/markers.js';
import { decodeString, readJson, type JsonPart } from '../json/json-part.js';
import { isValidJson, QUOTE } from '../json/scanner.js';
import { MemberClassifier } from './classify-member.js';
import { findSuspects, type Suspect } from './find-suspects.js';
import type { Masking } from './masking.js';
import { redactSetting, redactText } from './redact-text.js';
import { HAS_SECRET_WORD, isErrorKey, type Secrecy } from './secret-names.js';
import { isCredentialByItself, isSecretValue, KNOWN_CREDENTIAL } from './secret-values.js';

/** JSON with hidden keys removed and secrets redacted. */
export interface MaskedJson {
  readonly bytes: Buffer;
  /** The keys whose strings became `[REDACTED]`. */
  readonly redacted: ReadonlySet<string>;
  /** The keys that `hide` removed. */
  readonly removed: ReadonlySet<string>;
}

/** A quick first test. It matches any JSON text in which the rules below could find a secret. */
const MAY_HOLD_SECRET = new RegExp(
  [HAS_SECRET_WORD, KNOWN_CREDENTIAL, /sensitive|bearer |basic |[@=]|\\u00[2-7]/]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** A cursor may be signed like a credential, and the agent needs it for the next page. */
const CURSOR_KEY = /(?:cursor|^next|^continuation|(?:page|next|continuation)_?token)$/i;
const PAGING_OBJECT = /^(?:pag(?:e|ing|ination|e_?info)|cursor|next)$/i;
/** How Node writes the bytes of a binary column, such as a password's hash. */
const BUFFER = /^\{"type":"Buffer","data":\[\d/;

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
  private readonly classifier: MemberClassifier;

  constructor(private readonly masking: Masking) {
    this.classifier = new MemberClassifier(masking);
  }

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
    const isSecretBuffer = secrecy && this.masking.redactsSecrets && BUFFER.test(part.text);
    if (isSecretBuffer && !this.isRevealed()) return this.recordRedaction(REDACTED);
    if (part.kind === 'object') return this.maskObject(part, secrecy);
    if (part.kind === 'list') return this.maskList(part, secrecy);
    return part.kind === 'string' ? this.maskString(part.text, secrecy) : undefined;
  }

  /** `text` is the string as JSON, with its quotes. */
  private maskString(text: string, secrecy: Secrecy | undefined): string | undefined {
    const value = decodeString(text);
    const shown = this.masking.redactsSecrets ? this.redact(value, secrecy) : value;
    if (shown !== value && !this.isRevealed()) return this.recordRedaction(shown);
    // Settings are often stored as JSON text.
    const mayChange = /^\s*[[{]/.test(value) && (secrecy || this.mayChange(value));
    if (!mayChange || !isValidJson(Buffer.from(value))) return undefined;
    const inner = this.mask(readJson(value), secrecy);
    return inner && JSON.stringify(inner);
  }

  /** Notes the current key for the notice, and returns its new value as JSON. */
  private recordRedaction(shown: string): string {
    this.redacted.add(this.keys.at(-1) ?? 'the result');
    return JSON.stringify(shown);
  }

  private redact(value: string, secrecy: Secrecy | undefined): string {
    if (isSecretValue(value, secrecy) || isCredentialByItself(value))
      return secrecy !== 'certain' && this.isCursor() ? value : REDACTED;
    if (isErrorKey(this.keys.at(-1) ?? '')) return redactText(value);
    return value.includes('=') ? redactSetting(value) : value;
  }

  private isCursor(): boolean {
    const key = this.keys.at(-1) ?? '';
    return CURSOR_KEY.test(key) || (key === 'token' && PAGING_OBJECT.test(this.keys.at(-2) ?? ''));
  }

  private maskList(list: JsonPart, secrecy: Secrecy | undefined): string | undefined {
    const elements = [...list.children()];
    // A pair such as `['Authorization', 'Bearer …']`.
    const [first] = elements;
    const isPair =
      list.count === 2 && first!.kind === 'string' && this.classifier.classifyName(first!.string);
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
      const text = isHidden
        ? ''
        : this.mask(member, this.classifier.classify(key, member, members, above));
      this.keys.pop();
      if (text !== undefined) (changed ??= [])[at] = text;
    });
    if (!changed) return undefined;
    const kept = members.flatMap((member, at) =>
      changed![at] === '' ? [] : member.label + (changed![at] ?? member.text),
    );
    return object.wrap(kept);
  }

  /** Revealing a key reveals all that is under it. */
  private isRevealed(): boolean {
    const { keys, masking } = this;
    return masking.revealsKeys && keys.some((_, at) => masking.reveals(keys.slice(0, at + 1)));
  }
}
