// The table's comment holds the number of steps that it has had. Replicas of an older release go
// on using a newer table, so a step may only add. A restore may drop the comment, so a step must
// be safe to run twice.
const steps = (table: string, name: string): string[] => [
  `CREATE TABLE IF NOT EXISTS ${table} (
     id bytea PRIMARY KEY,
     group_id bytea,
     key bytea,
     value bytea,
     total bigint,
     expires_at timestamptz NOT NULL
   );
   CREATE INDEX IF NOT EXISTS ${name}_group_idx ON ${table} (group_id);
   CREATE INDEX IF NOT EXISTS ${name}_expiry_idx ON ${table} (expires_at);`,
];

const LABEL = 'nestjs-mcp-controllers format ';

/**
 * One statement, and so one transaction, that brings the table up to date. Replicas that boot
 * together take turns, and a table that is up to date needs no right to create or alter.
 */
export function migration(table: string, name: string): string {
  const pending = steps(table, name).map(
    (step, done) => `
    IF format <= ${done} THEN
      ${step}
      COMMENT ON TABLE ${table} IS '${LABEL}${done + 1}';
    END IF;`,
  );
  return `DO $$
  DECLARE format integer;
  BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('${LABEL}${name}'));
    format := coalesce(
      substring(obj_description(to_regclass('${table}'), 'pg_class') FROM '^${LABEL}([0-9]+)$'),
      '0');
    ${pending.join('')}
  END $$`;
}
