// Nest 10 and 11 apps are CommonJS and Nest 12 is ESM-only, so the package ships both builds.
import { rmSync, writeFileSync } from 'node:fs';
import { guardPeers } from './guard-peers.js';
import { tsc } from './tsc.js';

rmSync('dist', { recursive: true, force: true });
tsc('-p', 'tsconfig.json');
// The first run has checked the types.
tsc('-p', 'tsconfig.cjs.json', '--noCheck');
writeFileSync('dist/cjs/package.json', '{"type":"commonjs"}\n');
guardPeers();
