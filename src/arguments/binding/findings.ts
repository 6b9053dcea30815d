import { childPath, quoted, shortKey } from './problem-text.js';
import type { ObjectShape } from '../../schema/shape.js';

/** Without a limit, a long list would produce a sentence for each element. */
const MAX_FINDINGS = 100;
const MAX_NAMES = 20;

/**
 * Collects problems and notes for the agent during a walk over the arguments, and tracks its path.
 */
export class Findings {
  readonly steps: (string | number)[] = [];
  /** Why the call cannot be made. */
  readonly problems: string[] = [];
  /** Sentences on the keys that the app's validation removes. */
  readonly stripped: string[] = [];
  private readonly nulls: string[] = [];
  private readonly guesses: string[] = [];

  /** `describe` gets the path of the value that is being read. */
  refuse(describe: (path: string) => string): void {
    if (this.problems.length < MAX_FINDINGS) this.problems.push(describe(this.path()));
  }

  refuseUnknown(keys: readonly string[], object: ObjectShape): void {
    this.refuse((path) => {
      const valid = validNames(object, path);
      const advice = valid ? `Valid arguments: ${valid}.` : 'This tool takes no arguments.';
      return `Unknown argument${keys.length > 1 ? 's' : ''} ${listed(keys, path)}. ${advice}`;
    });
  }

  noteStripped(keys: readonly string[], object: ObjectShape): void {
    // The elements of a list tend to repeat one mistake.
    if (this.stripped.length >= 3) return;
    const path = this.path();
    const valid = validNames(object, '');
    this.stripped.push(
      `The app ignores ${listed(keys, path)}.${valid && ` The fields there are: ${valid}.`}`,
    );
  }

  noteNull(): void {
    if (this.nulls.length <= MAX_NAMES) this.nulls.push(this.path());
  }

  /** Notes a key that was passed on although its object's shape is unknown. */
  noteGuess(): void {
    if (this.guesses.length <= MAX_NAMES) this.guesses.push(this.path());
  }

  /** Notes about what the agent sent that the handler will not see, or may ignore. */
  get notices(): string[] {
    const { stripped, nulls, guesses } = this;
    const notices = [...stripped];
    if (nulls.length > 0)
      notices.push(`Null counts as not sent, and clears nothing, for ${listed(nulls, '')}.`);
    if (guesses.length > 0)
      notices.push(
        `This tool's arguments are not known, so the app may have ignored ${listed(guesses, '')}.`,
      );
    return notices;
  }

  private path(): string {
    return this.steps.reduce<string>(
      (path, step) =>
        typeof step === 'number' ? `${path}[${step}]` : childPath(path, shortKey(step)),
      '',
    );
  }
}

function listed(keys: readonly string[], path: string): string {
  const names = keys.slice(0, MAX_NAMES).map((key) => quoted(childPath(path, key)));
  return names.join(', ') + (keys.length > MAX_NAMES ? ' and more' : '');
}

function validNames(object: ObjectShape, path: string): string {
  return [...object.arguments.keys()].map((name) => childPath(path, name)).join(', ');
}
