// Runs portable.e2e-spec.ts under vitest, against this package as an ESM project installs it.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createProject } from '../../cli/project.cjs';
import { installOnce } from '../../support/install-once.cjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

installOnce(here('.'));

const project = createProject('module');
try {
  const spec = project.add(
    'portable.spec.js',
    readFileSync(here('../portable.e2e-spec.ts'), 'utf8'),
  );
  const vitest = here('node_modules/vitest/vitest.mjs');
  const { status } = spawnSync(
    process.execPath,
    [vitest, 'run', spec, '--globals', '--testTimeout=60000', '--hookTimeout=60000'],
    { cwd: project.folder, stdio: 'inherit' },
  );
  process.exitCode = status ?? 1;
} finally {
  project.remove();
}
