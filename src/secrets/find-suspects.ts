// One quick pass over a result's bytes, which finds the few places that masking must look at.
// The rules are in mask-json.ts. This pass may find too much for them, but never too little.

import {
  afterSpace,
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
} from '../json/scanner.js';
import { skipString, skipValue } from '../json/skip.js';
import type { Masking } from './masking.js';
import { NameTable, type Name } from './name-table.js';
import { HAS_SECRET_WORD, type Secrecy } from './secret-names.js';
import { CREDENTIAL_STARTS } from './secret-values.js';

/** A value that may hold a secret, or a hidden member with the comma that goes with it. */
export interface Suspect {
  readonly start: number;
  readonly end: number;
  /** The path to it, without array indexes. */
  readonly keys: string[];
  /** The classification of the key that holds it. */
  readonly secrecy: Secrecy | undefined;
  readonly isHidden: boolean;
}

/** A list or an object that the pass is inside. */
interface Container {
  readonly parent: Container | undefined;
  readonly depth: number;
  readonly start: number;
  readonly isList: boolean;
  /** The key of the member that is being read. */
  key: Name | undefined;
  commas: number;
  lastComma: number;
  hasShownMember: boolean;
  hasPairValue: boolean;
  /** It has a member such as `isSecret: true` or `pass`, whose meaning depends on the others. */
  needsAllMembers: boolean;
  /** Where the strings start that may be the name in a pair such as `{ name, value }`. */
  pairNames: number[] | undefined;
}

const AT_SIGN = 0x40;
const EQUALS = 0x3d;
const LOWER_T = 0x74;
const MIN_CREDENTIAL_LENGTH = 20;
/** `CREDENTIAL_STARTS` by their first byte. */
const STARTS = Array.from({ length: 256 }, (_, byte) =>
  CREDENTIAL_STARTS.filter((text) => text.charCodeAt(0) === byte),
);
/** Each suspect holds a copy of its path, so a value that is nested deeper is a single suspect. */
const MAX_DEPTH = 64;

/** `json` must be valid. The suspects are in order, and do not overlap. */
export function findSuspects(json: Buffer, masking: Masking): Suspect[] {
  const names = new NameTable(json, masking);
  const suspects: Suspect[] = [];
  let container: Container | undefined;
  let expectsKey = false;
  let at = 0;
  // Few strings hold these, so one native search serves all the strings up to the next that does.
  let nextAtSign = -1;
  let nextEquals = -1;
  while (at < json.length) {
    const start = at;
    const byte = json[at++]!;
    if (byte === QUOTE && expectsKey) {
      expectsKey = false;
      const key = (container!.key = names.readKey(start));
      at = start + key.length;
      at = json[at] === COLON ? at + 1 : afterSpace(json, at) + 1;
      if (key.isPairValue) container!.hasPairValue = true;
      if (key.isPairName) (container!.pairNames ??= []).push(afterSpace(json, at));
      if (
        (key.isSecretFlag && json[afterSpace(json, at)] === LOWER_T) ||
        (key.isShortPassword && json[afterSpace(json, at)] === QUOTE)
      )
        container!.needsAllMembers = true;

      const suspect =
        key.mayBeHidden || key.secrecy || key.isErrorKey
          ? readMember(json, start, at, container!, masking)
          : undefined;
      if (!suspect?.isHidden) container!.hasShownMember = true;
      if (suspect === undefined) continue;
      suspects.push(suspect);
      at = suspect.end;
      // A hidden first member takes the comma after it.
      expectsKey = json[at - 1] === COMMA;
    } else if (byte === QUOTE) {
      at = skipString(json, start);
      if (nextAtSign < start) nextAtSign = findByte(json, AT_SIGN, start);
      if (nextEquals < start) nextEquals = findByte(json, EQUALS, start);
      if (
        mayBeJsonText(json[start + 1]!) ||
        (nextAtSign < at && mayBeUrl(json, start)) ||
        (nextEquals < at && mayHoldSetting(json.toString('latin1', start, at))) ||
        (at - start > MIN_CREDENTIAL_LENGTH && startsAsCredential(json, start + 1))
      )
        suspects.push(toSuspect(start, at, container));
    } else if (byte === COMMA) {
      container!.commas++;
      container!.lastComma = start;
      expectsKey = !container!.isList;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (container?.depth === MAX_DEPTH) {
        at = skipValue(json, start);
        suspects.push(toSuspect(start, at, container));
        continue;
      }
      expectsKey = byte === OPEN_OBJECT;
      container = openContainer(container, start, !expectsKey);
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      const closed = container!;
      container = closed.parent;
      expectsKey = false;
      if (!closed.needsAllMembers && !isSecretPair(json, closed, names)) continue;
      // The pair is masked as a whole, with all that was found inside it.
      while (suspects.length > 0 && suspects.at(-1)!.start > closed.start) suspects.pop();
      suspects.push(toSuspect(closed.start, at, container));
    }
  }
  return suspects;
}

/** Gives the length of `json` if the byte is not there. */
function findByte(json: Buffer, byte: number, from: number): number {
  const at = json.indexOf(byte, from);
  return at < 0 ? json.length : at;
}

const openContainer = (
  parent: Container | undefined,
  start: number,
  isList: boolean,
): Container => ({
  parent,
  depth: (parent?.depth ?? 0) + 1,
  start,
  isList,
  key: undefined,
  commas: 0,
  lastComma: 0,
  hasShownMember: false,
  hasPairValue: false,
  needsAllMembers: false,
  pairNames: undefined,
});

function toSuspect(start: number, end: number, container: Container | undefined): Suspect {
  return { start, end, keys: listKeys(container), secrecy: undefined, isHidden: false };
}

function listKeys(innermost: Container | undefined): string[] {
  const keys: string[] = [];
  for (let one = innermost; one; one = one.parent) if (one.key) keys.push(one.key.text);
  return keys.reverse();
}

/** Gives the member that starts at `keyStart` as a suspect, if it is hidden, a secret or an error. */
function readMember(
  json: Buffer,
  keyStart: number,
  afterColon: number,
  object: Container,
  masking: Masking,
): Suspect | undefined {
  const { mayBeHidden, secrecy, isErrorKey } = object.key!;
  const keys = listKeys(object);
  const isHidden = mayBeHidden && masking.hides(keys);
  if (!isHidden && !secrecy && !isErrorKey) return undefined;

  const end = skipValue(json, afterColon);
  if (!isHidden) return { start: afterSpace(json, afterColon), end, keys, secrecy, isHidden };
  if (object.hasShownMember) return { start: object.lastComma, end, keys, secrecy, isHidden };
  return { start: keyStart, end: json[end] === COMMA ? end + 1 : end, keys, secrecy, isHidden };
}

/** Whether a list or an object is a pair such as `['Authorization', …]` or `{ name: 'password', value: … }`. */
function isSecretPair(json: Buffer, container: Container, names: NameTable): boolean {
  const { isList, commas, start, hasPairValue, pairNames } = container;
  if (isList) return commas === 1 && isSecretName(json, afterSpace(json, start + 1), names);
  if (hasPairValue && pairNames)
    for (const at of pairNames) if (isSecretName(json, at, names)) return true;
  return false;
}

const isSecretName = (json: Buffer, start: number, names: NameTable): boolean =>
  json[start] === QUOTE && names.read(start).secrecy !== undefined;

/** Judges a string by its first byte. JSON text may start with white space, also as an escape. */
const mayBeJsonText = (first: number): boolean =>
  first === OPEN_OBJECT || first === OPEN_LIST || first === SPACE || first === BACKSLASH;

/** For a string with a `=`: whether it may be such as `?api_key=…` or `DATABASE_URL=…`. */
const mayHoldSetting = (text: string): boolean =>
  HAS_SECRET_WORD.test(text) || /[A-Z\d_]=[^"=]/.test(text);

function startsAsCredential(json: Buffer, start: number): boolean {
  for (const text of STARTS[json[start]!]!) {
    let at = 1;
    while (at < text.length && json[start + at] === text.charCodeAt(at)) at++;
    if (at === text.length) return true;
  }
  return false;
}

/** Tells `https://user:password@host` from an email address by the colon, which may be escaped. */
function mayBeUrl(json: Buffer, start: number): boolean {
  for (let at = start; json[at] !== AT_SIGN; at++)
    if (json[at] === COLON || json[at] === BACKSLASH) return true;
  return false;
}
