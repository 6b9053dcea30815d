import { availableParallelism } from 'node:os';

const compileWith = (compiler) => ['<rootDir>/test/support/transform.cjs', { compiler }];

const esmOnly = [
  '@modelcontextprotocol/ext-apps',
  '@nestjs',
  '@ark',
  // It loads `cookie` with import().
  '@fastify/cookie',
  'arktype',
  'arkregex',
  'cookie',
  'jose',
  'oidc-provider',
  'path-to-regexp',
];

const SCHEMA_TESTS = 'test/schemas/**/*spec.ts';

/** They compile or start whole programs, or run for long. `npm test` is quick without them. */
const SLOW_TESTS = [
  'test/{api,cli,manual,sample,stdio,types}/*.spec.ts',
  'test/client/{official-servers,own-server-stdio,stdio-faults}.spec.ts',
  'test/login/{browser,dispatchers}.spec.ts',
  'test/properties/direct-path.e2e-spec.ts',
  'test/stored/snapshots.spec.ts',
  'test/tasks/processes.spec.ts',
  'test/testing/vitest.spec.ts',
];

const project = (
  name,
  testMatch,
  { compiler = 'tsc', resolver = 'test/support', except = [] } = {},
) => ({
  displayName: name,
  // Names the cache's folder, which is otherwise one for each checkout.
  id: `nestjs-mcp-controllers-${name}`,
  testMatch: [
    ...testMatch.map((pattern) => `<rootDir>/${pattern}`),
    ...except.map((pattern) => `!**/${pattern}`),
  ],
  roots: ['<rootDir>/src', '<rootDir>/test'],
  transform: { '\\.ts$': compileWith(compiler), '\\.m?js$': compileWith('swc') },
  // Jest runs in CommonJS mode, so the ESM-only packages are compiled too.
  transformIgnorePatterns: [
    '/test/nest\\d+/node_modules/@nestjs/',
    `/node_modules/(?!(.*/node_modules/)?(${esmOnly.join('|')})/)`,
  ],
  moduleNameMapper: {
    '^nestjs-mcp-controllers$': '<rootDir>/src/index.ts',
    '^nestjs-mcp-controllers/(\\w+)$': '<rootDir>/src/$1/index.ts',
  },
  resolver: `<rootDir>/${resolver}/resolver.cjs`,
  setupFiles: ['reflect-metadata'],
  runtime: '<rootDir>/test/support/runtime.cjs',
});

const olderNest = (name) =>
  project(name, ['test/**/*.e2e-spec.ts', SCHEMA_TESTS], { resolver: `test/${name}` });

export default {
  globalSetup: '<rootDir>/test/support/global-setup.cjs',
  testTimeout: 120_000,
  // Jest's default leaves a core idle, and many tests spend their time waiting.
  maxWorkers: Math.min(availableParallelism() + 1, 8),
  workerIdleMemoryLimit: '1500MB',
  projects: [
    project('nest12', ['src/**/*.spec.ts', 'test/**/*.spec.ts', 'test/**/*.e2e-spec.ts'], {
      except: SLOW_TESTS,
    }),
    project('nest12-slow', SLOW_TESTS),
    olderNest('nest11'),
    olderNest('nest10'),
    // SWC emits other design-time types than tsc does.
    project('swc', [SCHEMA_TESTS], { compiler: 'swc' }),
  ],
};
