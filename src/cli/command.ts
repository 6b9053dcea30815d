export interface TypesCommand {
  readonly name: 'types';
  readonly project: string | undefined;
  readonly out: string | undefined;
  readonly check: boolean;
}

/** A command that loads the compiled app. */
export interface Command {
  readonly name: 'inspect' | 'snapshot' | 'scaffold';
  readonly file: string;
  readonly exportName: string | undefined;
  readonly server: string | undefined;
  readonly timeoutSeconds: number;
  readonly all: boolean;
  readonly strict: boolean;
  readonly check: boolean;
  readonly out: string;
  /** The tsconfig in which `scaffold` looks for the controllers of a bundle. */
  readonly project: string | undefined;
  /** The guards that count for `--strict`. With none named, any may. */
  readonly guards: readonly string[];
  readonly envFiles: readonly string[];
}

export interface CommandResult {
  readonly exitCode: number;
  readonly text: string;
  readonly json: object;
}

export const EXIT = { ok: 0, findings: 1, usage: 2, app: 3 } as const;

/** Ends the command with a message that gives the cause and the fix. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.usage,
  ) {
    super(message);
  }
}
