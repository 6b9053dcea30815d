import { REDACTED } from '../common/markers.js';
import { readJson, type JsonPart } from '../json/json-part.js';
import { isValidJson } from '../json/scanner.js';
import type { Masking } from './masking.js';
import {
  isPairName,
  isPairValue,
  looksLikeCredential,
  classifySecretKey,
  URL_WITH_PASSWORD,
  type Secrecy,
} from './secret-names.js';

/** JSON text with hidden keys removed and secrets redacted. */
export interface MaskedJson {
  readonly text: string;
  /** The keys whose strings became `[REDACTED]`. */
  readonly redacted: ReadonlySet<string>;
  /** The keys that `hide` removed. */
  readonly removed: ReadonlySet<string>;
}

/** Under a secret key such as `apiKey`, these fields describe the secret and can be shown. */
const DESCRIBES = /(?:id|name|at|date|time|type|url|uri|prefix|email|status|scopes?)$/i;
const REDACTED_JSON = JSON.stringify(REDACTED);

/** Applies `hide`, and redacts secrets. Returns `undefined` if nothing changes. */
export function maskJson(json: string, masking: Masking): MaskedJson | undefined {
  const masker = new JsonMasker(masking);
  const text = masker.mask(readJson(json), undefined);
  return text === undefined
    ? undefined
    : { text, redacted: masker.redacted, removed: masker.removed };
}

/** Each `mask` method returns a value's new text, or `undefined` if the value does not change. */
class JsonMasker {
  readonly redacted = new Set<string>();
  readonly removed = new Set<string>();
  private readonly keys: string[] = [];
  /** A cache, because the rows of a list repeat the same few keys. */
  private readonly secrecies = new Map<string, Secrecy | undefined>();

  constructor(private readonly masking: Masking) {}

  /** `secrecy` is the classification of the key that holds the value. */
  mask(part: JsonPart, secrecy: Secrecy | undefined): string | undefined {
    if (part.kind === 'object') return this.maskObject(part, secrecy);
    if (part.kind === 'list') return this.maskList(part, secrecy);
    return part.kind === 'string' ? this.maskString(part, secrecy) : undefined;
  }

  private maskString(part: JsonPart, secrecy: Secrecy | undefined): string | undefined {
    const { text } = part;
    const isJsonText = text[1] === '{' || text[1] === '[';
    if (!secrecy && !isJsonText && !text.includes('@')) return undefined;

    const value = part.string;
    const isSecret =
      secrecy === 'certain' ||
      (secrecy === 'possible' && looksLikeCredential(value)) ||
      URL_WITH_PASSWORD.test(value);
    if (isSecret && value !== '' && this.masking.redactsSecrets && !this.isRevealed()) {
      this.redacted.add(this.keys.at(-1) ?? 'the result');
      return REDACTED_JSON;
    }
    // Settings are often stored as JSON text.
    const inner =
      isJsonText && isValidJson(Buffer.from(value))
        ? this.mask(readJson(value), undefined)
        : undefined;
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
    return this.keys.some((_, at) => this.masking.reveals(this.keys.slice(0, at + 1)));
  }
}
