import { parseArgs } from 'node:util';
import { CommandError, type Command, type TypesCommand } from './command.js';

const OPTIONS = {
  all: { type: 'boolean' },
  strict: { type: 'boolean' },
  check: { type: 'boolean' },
  out: { type: 'string' },
  project: { type: 'string', short: 'p' },
  export: { type: 'string' },
  server: { type: 'string' },
  guard: { type: 'string', multiple: true },
  'env-file': { type: 'string', multiple: true },
  timeout: { type: 'string' },
  json: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;
const ONLY_FOR = {
  all: 'inspect',
  strict: 'inspect',
  guard: 'inspect',
  check: 'snapshot and types',
  out: 'snapshot and types',
  project: 'types and scaffold',
  server: 'inspect and snapshot',
  export: 'inspect, snapshot and scaffold',
  'env-file': 'inspect, snapshot and scaffold',
  timeout: 'inspect, snapshot and scaffold',
};
const MAX_TIMEOUT_SECONDS = 3600;

function refuse(problem: string): never {
  throw new CommandError(`${problem} See nestjs-mcp --help.`);
}

function read(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // Node goes on about arguments that start with a dash.
    return refuse(`${(error as Error).message.split(/\.\s/)[0]}.`);
  }
}

export function parseCommand(args: string[]): Command | TypesCommand | 'help' | 'version' {
  const { values, positionals } = read(args);
  const [name, file, ...rest] = positionals;
  if (values.help || name === 'help') return 'help';
  if (values.version) return 'version';

  if (name !== 'inspect' && name !== 'snapshot' && name !== 'scaffold' && name !== 'types') {
    const unknown = name ? `There is no command "${name}". ` : '';
    refuse(`${unknown}Use inspect or snapshot, scaffold or types.`);
  }
  for (const [option, owner] of Object.entries(ONLY_FOR)) {
    if (option in values && !owner.includes(name)) refuse(`--${option} is an option of ${owner}.`);
  }
  const { project, check = false } = values;
  if (name === 'types') {
    if (file) refuse('types reads the source, and takes no file. Name a tsconfig with --project.');
    return { name, project, check, out: values.out };
  }

  if (!file) refuse(`${name} needs a compiled file, such as dist/app.module.js.`);
  if (rest.length > 0) refuse(`${name} takes one file, and "${rest[0]}" is a second.`);
  const timeoutSeconds = Number(values.timeout ?? 60);
  if (!(timeoutSeconds > 0 && timeoutSeconds <= MAX_TIMEOUT_SECONDS)) {
    refuse(`--timeout must be a number of seconds, up to ${MAX_TIMEOUT_SECONDS}.`);
  }
  const { all = false, strict = false, out = 'mcp.snapshot.json', server } = values;
  const guards = (values.guard ?? []).flatMap((names) => names.split(',').map((one) => one.trim()));
  const given = { project, exportName: values.export, envFiles: values['env-file'] ?? [] };
  return { name, file, server, timeoutSeconds, all, strict, check, out, guards, ...given };
}
