import { hashPassword } from '../auth/password.js';
import type { Database } from './database.js';

export const SEED_PASSWORD = 'sample-password';

const TABLES = `
  create schema tracker;
  create table tracker.tenants (id text primary key);
  create table tracker.users (
    id serial primary key,
    tenant text not null references tracker.tenants,
    email text not null unique,
    name text not null,
    role text not null,
    password text not null
  );
  create table tracker.projects (
    id serial primary key,
    tenant text not null references tracker.tenants,
    name text not null,
    unique (tenant, name)
  );
  create table tracker.issues (
    id serial primary key,
    tenant text not null references tracker.tenants,
    "projectId" integer not null references tracker.projects on delete cascade,
    "reporterId" integer not null references tracker.users,
    "assigneeId" integer references tracker.users,
    title text not null,
    description text not null default '',
    status text not null default 'open',
    priority text not null default 'normal',
    "createdAt" timestamptz not null default now()
  );
`;

const ATTACHMENTS = `
  create table if not exists tracker.attachments (
    id serial primary key,
    "issueId" integer not null references tracker.issues on delete cascade,
    name text not null,
    type text not null,
    content bytea not null
  );
`;

const rows = (hash: string) => `
  insert into tracker.tenants values ('acme'), ('globex');
  insert into tracker.users (tenant, email, name, role, password) values
    ('acme', 'ada@acme.example', 'Ada Okafor', 'admin', '${hash}'),
    ('acme', 'max@acme.example', 'Max Lindqvist', 'member', '${hash}'),
    ('acme', 'vera@acme.example', 'Vera Santos', 'viewer', '${hash}'),
    ('globex', 'gus@globex.example', 'Gus Tanaka', 'admin', '${hash}');
  insert into tracker.projects (tenant, name) values
    ('acme', 'Web shop'), ('acme', 'Mobile app'), ('globex', 'Billing'), ('acme', 'Translations');
  insert into tracker.issues (tenant, "projectId", "reporterId", "assigneeId", title, status, priority) values
    ('acme', 1, 1, null, 'Checkout rejects postcodes with a space', 'open', 'high'),
    ('acme', 1, 2, null, 'Search ignores accents', 'open', 'normal'),
    ('acme', 1, 1, 2, 'Order emails arrive twice', 'in_progress', 'high'),
    ('acme', 1, 2, 2, 'Update the year in the footer', 'done', 'low'),
    ('acme', 2, 1, null, 'Crash when the camera is denied', 'open', 'high'),
    ('globex', 3, 4, 4, 'Invoices round VAT down', 'open', 'high');
  insert into tracker.issues (tenant, "projectId", "reporterId", title)
    select 'acme', 4, 2, 'Translate the ' || page || ' into ' || language
    from unnest(array['basket', 'checkout', 'emails', 'help', 'invoices', 'menu', 'profile', 'terms']) page,
      unnest(array['Čeština', 'Dansk', 'Deutsch', 'Español', 'Français', 'Italiano', 'Magyar', 'Polski', 'Română', 'Türkçe']) language;
`;

/** Creates and fills the schema `tracker`. A database that has it keeps its rows. */
export async function seedOnce(db: Database): Promise<void> {
  const found = await db.query(`select 1 from pg_namespace where nspname = 'tracker'`);
  if (found.length === 0) await db.exec(TABLES + rows(await hashPassword(SEED_PASSWORD)));
  await db.exec(ATTACHMENTS);
}
