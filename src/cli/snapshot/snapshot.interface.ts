import type { Exposure, Kind, Report, ServerReport, SkillExposure } from '../report.interface.js';

/** Format 1 has no `options` and no `visibilityGuards`. */
export const SNAPSHOT_FORMAT = 2;

export type ServerSnapshot = Pick<ServerReport, 'path' | 'authorizer' | 'visibilityGuards'> &
  Partial<Pick<ServerReport, 'options'>> &
  Readonly<Record<Kind, Readonly<Record<string, Exposure>>>> & {
    /** Absent for a server that has none. */
    readonly skills?: Readonly<Record<string, SkillExposure>>;
  };

/** Users keep this in their repositories: another shape needs another `formatVersion`. */
export interface Snapshot extends Pick<Report, 'formatVersion' | 'source'> {
  readonly servers: Readonly<Record<string, ServerSnapshot>>;
}

export type Effect = 'breaks' | 'widens' | 'other';
export type Finding = readonly [effect: Effect, message: string];

export interface Change {
  readonly effect: Effect;
  readonly server: string | null;
  /** Such as `tool update_project`, or `server`. */
  readonly subject: string;
  readonly message: string;
}
