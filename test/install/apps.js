// The apps that scripts/check-install.js makes. Compiler and test settings follow `nest new`.
import { resolve } from 'node:path';
import { alternatives, lowestOf, newestPeers } from './versions.js';

const nest = (major, ...names) => names.map((name) => `@nestjs/${name}@${major}`);
const BASE = ['reflect-metadata@0.2', 'rxjs@7', '@types/node@24'];
const JEST = ['jest@30', 'ts-jest@29', '@types/jest@30'];
const PEERS = ['class-validator', 'class-transformer', '@modelcontextprotocol/client@2', 'ioredis'];
const EXPRESS = ['common', 'core', 'platform-express', 'testing'];

const ADAPTERS = ['platform-express', 'platform-fastify', 'testing'];
const BUNDLERS = ['webpack@5', 'esbuild'];
const BUNDLE = ['node', resolve('test/install/bundle.cjs')];

const jest = {
  moduleFileExtensions: ['js', 'json', 'ts'],
  rootDir: 'src',
  testRegex: '.*\\.spec\\.ts$',
  transform: { '^.+\\.(t|j)s$': 'ts-jest' },
  testEnvironment: 'node',
};

const commonJs = (major, from) => ({
  name: `nest${major}-commonjs`,
  source: 'test/install/app',
  from,
  packages: [...nest(major, ...EXPRESS), 'typescript@5', ...BASE, ...JEST, ...PEERS],
  manifest: { jest },
  compilerOptions: { types: ['node', 'jest'] },
  commands: [
    ['npx', 'jest'],
    ['npx', 'nestjs-mcp', 'inspect', 'dist/app.module.js'],
  ],
});

const bare = (major, typescript, type) => ({
  name: `bare-nest${major}`,
  source: 'test/install/bare',
  from: ['tarball'],
  packages: [
    ...nest(major, 'common', 'core', 'platform-fastify'),
    typescript,
    ...BASE,
    ...BUNDLERS,
  ],
  manifest: { type },
  // With skipLibCheck, a type from a missing package would silently become `any`.
  compilerOptions: { types: ['node'], skipLibCheck: false },
  without: ['express', '@types/express', 'passport', '@nestjs/passport', '@nestjs/swagger'],
  withoutOptionalPeers: true,
  commands: [BUNDLE],
});

const EVERY_PEER = {
  source: 'test/install/peers',
  from: ['tarball'],
  compilerOptions: { types: ['node'] },
};
const BESIDE_PEERS = ['@types/node@24', 'valibot@1'];

const bundled = (major, typescript, type) => ({
  ...EVERY_PEER,
  name: `bundled-nest${major}`,
  packages: [
    ...newestPeers(major),
    ...nest(major, ...ADAPTERS),
    typescript,
    ...BESIDE_PEERS,
    ...BUNDLERS,
  ],
  manifest: { type },
  commands: [BUNDLE],
});

// An ES module fails on a name that a package lacks. CommonJS fails on a package that is an ES
// module, before Node 20.19 and with this flag.
const AGAIN_AS_COMMONJS = [
  ['npm', 'pkg', 'set', 'type=commonjs'],
  ['npx', 'tsc', '--noCheck'],
  ['node', '--no-experimental-require-module', 'dist/main.js'],
];

function lowest(ranges) {
  const range = ranges['@nestjs/core'];
  const major = parseInt(range.slice(1));
  return {
    ...EVERY_PEER,
    name: `lowest-nest${major}`,
    get packages() {
      const all = [
        ...Object.entries(ranges),
        ...ADAPTERS.map((name) => [`@nestjs/${name}`, range]),
      ];
      // Nest's x.0.0 releases name the major before as their peer.
      return [
        ...all.map((one) => lowestOf(...one)),
        'typescript@5',
        ...BESIDE_PEERS,
        '--legacy-peer-deps',
      ];
    },
    manifest: { type: 'module' },
    // Nest 12 is itself an ES module.
    commands: major < 12 ? AGAIN_AS_COMMONJS : [],
  };
}

const monorepo = {
  name: 'monorepo-webpack',
  source: 'test/install/monorepo',
  from: ['tarball'],
  isWholeProject: true,
  packages: [
    ...nest(11, 'common', 'core', 'platform-express', 'cli'),
    'typescript@5',
    'ts-loader@9',
    '@modelcontextprotocol/client@2',
    ...BASE,
  ],
  manifest: {},
  commands: [['node', resolve('test/install/follow-recipe.cjs')]],
};

export const apps = [
  commonJs(10, ['tarball']),
  commonJs(11, ['tarball', 'git']),
  {
    name: 'nest12-esm',
    source: 'test/install/app',
    from: ['tarball', 'git'],
    packages: [...nest(12, ...EXPRESS), 'typescript@6', 'vitest@4', ...BASE, ...JEST, ...PEERS],
    // `nest new` gives an ESM app vitest. This is what ts-jest asks of one that has jest.
    manifest: {
      type: 'module',
      jest: {
        ...jest,
        extensionsToTreatAsEsm: ['.ts'],
        transform: { '\\.ts$': ['ts-jest', { useESM: true }] },
        moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
      },
    },
    compilerOptions: { types: ['node', 'jest'] },
    commands: [
      ['npx', 'vitest', 'run', '--globals', '--dir', 'src'],
      ['node', '--experimental-vm-modules', 'node_modules/jest/bin/jest.js'],
      ['npx', 'nestjs-mcp', 'inspect', 'dist/app.module.js'],
    ],
  },
  bare(12, 'typescript@6', 'module'),
  bare(11, 'typescript@5', 'commonjs'),
  bundled(12, 'typescript@6', 'module'),
  bundled(11, 'typescript@5', 'commonjs'),
  monorepo,
  ...alternatives().map(lowest),
];
