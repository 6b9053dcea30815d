/** Stops the boot. Each problem gives a reason and a fix. */
export class ConfigurationError extends Error {
  constructor(readonly problems: readonly string[]) {
    super(
      problems.length === 1
        ? problems[0]
        : [`The MCP configuration has ${problems.length} problems:`, ...problems].join('\n- '),
    );
  }
}

/** A mistake that stops the boot. `code` is its kind, for programs to read. */
export interface BootProblem {
  readonly code:
    'adapter' | 'authorizer' | 'clash' | 'empty-class' | 'empty-server' | 'entry' | 'options';
  readonly message: string;
  /** The id of the server, for a problem of the server as a whole. */
  readonly server?: string;
}

/**
 * Runs one step of the boot, and adds its configuration errors to `problems` instead of throwing.
 */
export async function collectProblems<T>(
  problems: BootProblem[],
  step: () => T | Promise<T>,
  describe: (text: string) => BootProblem,
): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof ConfigurationError)) throw error;
    problems.push(...error.problems.map(describe));
    return undefined;
  }
}

/** Throws one `ConfigurationError` with all the problems, if there are any. */
export function throwIfProblems(problems: readonly BootProblem[]): void {
  if (problems.length > 0)
    throw new ConfigurationError([...new Set(problems.map(({ message }) => message))]);
}
