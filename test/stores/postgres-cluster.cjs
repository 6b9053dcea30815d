// Shared by the tests and the soak.
const { execFile, spawnSync } = require('node:child_process');
const {
  chownSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');

const initdb = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, 'initdb'))
  .find(existsSync);

// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** The folder of the programs: their own, or a copy where `nobody` cannot enter theirs. */
function reachablePrograms(folder) {
  const bin = path.dirname(realpathSync(initdb));
  if (spawnSync(path.join(bin, 'initdb'), ['--version'], { ...user, cwd: folder }).status === 0)
    return bin;
  const prefix = path.dirname(bin);
  for (const part of ['bin/initdb', 'bin/postgres', 'lib', 'share'])
    cpSync(path.join(prefix, part), path.join(folder, part), {
      recursive: true,
      verbatimSymlinks: true,
    });
  // conda writes its prefix into each program. The copies get theirs, padded to the same length.
  const written = Buffer.from(prefix).toString('latin1');
  for (const program of ['initdb', 'postgres'].map((name) => path.join(folder, 'bin', name))) {
    const code = readFileSync(program, 'latin1');
    writeFileSync(program, code.replaceAll(written, folder.padEnd(written.length, '/')), 'latin1');
  }
  return path.join(folder, 'bin');
}

exports.hasPostgres = Boolean(initdb);

/** Makes an empty cluster, `data`. Gives the server's program, and the options to spawn it with. */
exports.prepareCluster = async () => {
  const folder = mkdtempSync(path.join(user ? '/tmp' : tmpdir(), 'pg'));
  if (user) chownSync(folder, user.uid, user.gid);
  const bin = reachablePrograms(folder);
  const options = { ...user, cwd: folder, env: { TZ: 'GMT' } };
  const cluster = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(path.join(bin, 'initdb'), cluster, options);

  return {
    program: path.join(bin, 'postgres'),
    options,
    remove: () => rmSync(folder, { recursive: true }),
  };
};
