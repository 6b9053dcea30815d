import type { SkillExposure } from '../report.interface.js';
import { describeChange, isSame, pairByKey, without } from './differences.js';
import type { Finding } from './snapshot.interface.js';

/** An authorizer may decide by `metadata`. A host runs `allowed-tools` without asking. */
const MAY_WIDEN = ['metadata', 'allowed-tools'];

export function compareSkills(before?: SkillExposure, after?: SkillExposure): Finding[] {
  if (!after) return [['breaks', 'was removed']];
  if (!before) return [['widens', `is new (${after.files.join(', ')})`]];
  const changedFields = pairByKey(before.frontMatter, after.frontMatter).filter(
    ([, was, is]) => !isSame(was, is),
  );
  return [
    ...changedFields.map(([key, was, is]): Finding => [
      MAY_WIDEN.includes(key) ? 'widens' : 'other',
      describeChange(key, was, is),
    ]),
    ...without(after.files, before.files).map((file): Finding => ['widens', `${file} is new`]),
    ...without(before.files, after.files).map((file): Finding => ['other', `${file} was removed`]),
  ];
}
