// The apps that scripts/check-install.js makes. Compiler and test settings follow `nest new`.
const nest = (major, ...names) => names.map((name) => `@nestjs/${name}@${major}`);
const BASE = ['reflect-metadata@0.2', 'rxjs@7', '@types/node@24'];
const JEST = ['jest@30', 'ts-jest@29', '@types/jest@30'];
const PEERS = ['class-validator', 'class-transformer', '@modelcontextprotocol/client@2', 'ioredis'];
const EXPRESS = ['common', 'core', 'platform-express', 'testing'];

const jest = {
  moduleFileExtensions: ['js', 'json', 'ts'],
  rootDir: 'src',
  testRegex: '.*\\.spec\\.ts$',
  transform: { '^.+\\.(t|j)s$': 'ts-jest' },
  testEnvironment: 'node',
};

const released = (major, typescript, type) => ({
  name: `released-nest${major}`,
  source: 'test/released/program',
  data: 'test/released/data',
  from: ['tarball'],
  packages: [
    ...nest(major, ...EXPRESS),
    typescript,
    ...BASE,
    ...PEERS,
    'zod@4',
    'jose@6',
    'rate-limiter-flexible@11',
  ],
  manifest: { type },
  compilerOptions: { types: ['node'] },
  commands: [],
});

export const apps = [
  released(12, 'typescript@6', 'module'),
  released(11, 'typescript@5', 'commonjs'),
  {
    name: 'nest11-commonjs',
    source: 'test/install/app',
    from: ['tarball', 'git'],
    packages: [...nest(11, ...EXPRESS), 'typescript@5', ...BASE, ...JEST, ...PEERS],
    manifest: { jest },
    compilerOptions: { types: ['node', 'jest'] },
    commands: [
      ['npx', 'jest'],
      ['npx', 'nestjs-mcp', 'inspect', 'dist/app.module.js'],
    ],
  },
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
  {
    name: 'bare-fastify',
    source: 'test/install/bare',
    from: ['tarball'],
    packages: [...nest(12, 'common', 'core', 'platform-fastify'), 'typescript@6', ...BASE],
    manifest: { type: 'module' },
    // With skipLibCheck, a type from a missing package would silently become `any`.
    compilerOptions: { types: ['node'], skipLibCheck: false },
    without: ['express', '@types/express', 'passport', '@nestjs/passport', '@nestjs/swagger'],
    withoutOptionalPeers: true,
    commands: [],
  },
];
