import { singular } from '../layout.js';
import { KINDS } from '../report.interface.js';
import { barrierRule, compareEntries } from './compare-entries.js';
import { compareOptions } from './compare-options.js';
import { compareSkills } from './compare-skills.js';
import { describeChange, pairByKey } from './differences.js';
import type { Change, Finding, ServerSnapshot, Snapshot } from './snapshot.interface.js';

function compareSettings(before?: ServerSnapshot, after?: ServerSnapshot): Finding[] {
  if (!after) return [['breaks', 'was removed']];
  if (!before) return [['widens', `is new (authorizer: ${after.authorizer ?? 'none'})`]];
  const findings: Finding[] = [];
  if (before.path !== after.path) {
    const isKnown = before.path !== null && after.path !== null;
    findings.push([isKnown ? 'breaks' : 'other', describeChange('path', before.path, after.path)]);
  }
  if (before.authorizer !== after.authorizer) {
    const effect = before.authorizer === null ? 'breaks' : 'widens';
    findings.push([effect, describeChange('authorizer', before.authorizer, after.authorizer)]);
  }
  // Format 1 has neither, and preview mode may not know the options.
  if (before.visibilityGuards)
    findings.push(
      ...barrierRule('visibility guard')(before.visibilityGuards, after.visibilityGuards),
    );
  if (before.options && after.options)
    findings.push(...compareOptions(before.options, after.options));
  return findings;
}

function compareServers(server: string, before?: ServerSnapshot, after?: ServerSnapshot): Change[] {
  const about = (subject: string, findings: Finding[]): Change[] =>
    findings.map(([effect, message]) => ({ effect, server, subject, message }));
  return [
    ...about('server', compareSettings(before, after)),
    ...KINDS.flatMap((kind) =>
      pairByKey(before?.[kind] ?? {}, after?.[kind] ?? {}).flatMap(([name, was, is]) =>
        about(`${singular(kind)} ${name}`, compareEntries(was, is)),
      ),
    ),
    ...pairByKey(before?.skills ?? {}, after?.skills ?? {}).flatMap(([name, was, is]) =>
      about(`skill ${name}`, compareSkills(was, is)),
    ),
  ];
}

/** Every difference, in all servers or in the one named. */
export function compareSnapshots(before: Snapshot, after: Snapshot, only?: string): Change[] {
  const changes = pairByKey(before.servers, after.servers)
    .filter(([id]) => only === undefined || id === only)
    .flatMap(([id, was, is]) => compareServers(id, was, is));
  if (before.source === after.source) return changes;
  const message = `${describeChange('source', before.source, after.source)}, which may be the cause of other differences`;
  return [{ effect: 'other', server: null, subject: 'snapshot', message }, ...changes];
}
