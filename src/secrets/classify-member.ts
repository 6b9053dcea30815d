// A key alone does not always say whether its value is a secret. These rules also look at the other
// members of its object, and at the key above.

import { splitName } from '../common/text.js';
import type { JsonPart } from '../json/json-part.js';
import type { Masking } from './masking.js';
import {
  classifySecretKey,
  isPairName,
  isPairValue,
  isSecretFlag,
  isShortPassword,
  type Secrecy,
} from './secret-names.js';

/** Under a secret key such as `apiKey`, these fields describe the secret and can be shown. */
const DESCRIBES =
  /(?:id|name|at|by|date|time|type|url|uri|prefix|email|status|scopes?|owner|label|version|region)$/i;
/** Under a key such as `tokens` or `credentials`, these fields are the secret itself. */
const HOLDS = /^(?:access|refresh|key|hash)$/i;
const ACCOUNT = /^(?:user(?:_?name)?|login|host)$/i;

export class MemberClassifier {
  /** A cache, because the rows of a list repeat the same few keys. */
  private readonly secrecies = new Map<string, Secrecy | undefined>();

  constructor(private readonly masking: Masking) {}

  classifyName(name: string): Secrecy | undefined {
    if (!this.secrecies.has(name)) this.secrecies.set(name, classifySecretKey(name));
    return this.secrecies.get(name);
  }

  /** `above` is the classification of the key that holds the member's object. */
  classify(
    key: string,
    member: JsonPart,
    siblings: readonly JsonPart[],
    above: Secrecy | undefined,
  ): Secrecy | undefined {
    const own = this.classifyName(key);
    if (own === 'certain') return own;
    if (
      member.kind === 'string' &&
      isShortPassword(key) &&
      siblings.some((one) => ACCOUNT.test(one.key))
    )
      return 'certain';
    const paired = isPairValue(key) && (this.classifyPair(member, siblings) ?? above);
    if (paired) return paired;
    if (own || !above) return own;
    return (above === 'certain' ? !DESCRIBES.test(key) : HOLDS.test(key)) ? 'possible' : undefined;
  }

  /** For the value in `{ key: 'smtp_password', value }` or `{ value, isSecret: true }`. */
  private classifyPair(value: JsonPart, siblings: readonly JsonPart[]): Secrecy | undefined {
    const names = siblings
      .filter((one) => one.kind === 'string' && isPairName(one.key))
      .map((one) => one.string);
    if (names.some((name) => this.masking.reveals([name]))) return undefined;
    if (siblings.some((one) => isSecretFlag(one.key) && one.text === 'true')) return 'certain';

    const name = names.find((one) => this.classifyName(one));
    if (name === undefined) return undefined;
    // `{ label: 'Top secret', value: 'top_secret' }` is a choice in a list.
    if (value.size < 100 && splitName(value.text).join() === splitName(name).join())
      return undefined;
    // `{ name: 'Your new password', content }` is a document with a title.
    const isDocument = name.includes(' ') && !/val(?:ue)?$/i.test(value.key);
    return isDocument ? 'possible' : this.classifyName(name);
  }
}
