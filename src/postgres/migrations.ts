// The migration steps. The table's comment records how many have run. A step may only add, because
// replicas of an older release keep using the table. It must also be safe to run twice, because a
// restore may drop the comment.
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
 * Builds one statement, and so one transaction, that migrates the table. Replicas that boot
 * together take turns. If the table is up to date, the role needs no right to create or alter.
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
