export const HELP = `Shows what agents get from a Nest app, and notices when that changes.

Usage
  nestjs-mcp inspect <file> [--all] [--strict] [--guard <name>]
  nestjs-mcp snapshot <file> [--check] [--out <path>]
  nestjs-mcp scaffold <file> > src/mcp.tools.ts
  nestjs-mcp types [--project <tsconfig>] [--out <path>] [--check]

<file> is compiled JavaScript that exports one of:
  the root module    Read in Nest's preview mode: no provider is built, no database is needed.
  an app factory     Called and initialised, so that what main.ts sets is known too.

inspect
  --all              Add the routes that are not tools, and whether each could be.
  --strict           Exit with 1 when a writing tool has no guard.
  --guard <name>     A guard that authenticates. Repeat it for more; no others count.

snapshot
  --check            Compare with the snapshot and write nothing. Exit with 1 on a difference.
  --out <path>       The snapshot's file. Default: mcp.snapshot.json

scaffold
  Prints a TypeScript allowlist of the app's routes, for the \`tools\` option.
  --project <path>   For a bundled app: the tsconfig of its source.

types
  Reads the types of the routes' arguments from the source, for the \`types\` option.
  --project <path>   The app's tsconfig. Default: tsconfig.build.json, or else tsconfig.json
  --out <path>       The file to write. Default: src/mcp.types.ts, beside the tsconfig
  --check            Compare with the file and write nothing. Exit with 1 on a difference.

inspect, snapshot and scaffold
  --env-file <path>  Settings that the app needs in order to load.
  --export <name>    The export to load, when the file has several.
  --server <id>      Only this server, in inspect and snapshot. Default: all.
  --timeout <s>      How many seconds the app may take to load. Default: 60

All
  --json             Print JSON, errors included.
  -h, --help
  -v, --version

Exit codes
  0  Done.
  1  --check found a difference, or --strict an unguarded tool.
  2  The command line, the file, the tsconfig or the snapshot cannot be used.
  3  The app did not load, or its MCP configuration would stop the boot.`;
