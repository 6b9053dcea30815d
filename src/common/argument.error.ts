/** Arguments that the agent can mend. Each problem is a sentence in the agent's own names. */
export class ArgumentError extends Error {
  constructor(readonly problems: readonly string[]) {
    super(`Invalid arguments. ${problems.join(' ')}`);
  }
}
