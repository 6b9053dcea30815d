// What every side serves and what it must answer. The servers and the load generator share this.
export const ROUTES_PER_CONTROLLER = 10;
export const STATUSES = ['open', 'blocked', 'done'];

export const TOKENS = { admin: 'Bearer admin-3f9a1c7e', member: 'Bearer member-81d2b6f0' };
const USERS = new Map(
  Object.entries(TOKENS).map(([role, token]) => [token, { id: `${role}-1`, roles: [role] }]),
);
export const userOf = (request) => USERS.get(request.headers.authorization);

/** The module's options with which the server does whole jobs. */
export const WHOLE_JOBS = { search: true, resultBudget: true, scripts: true };

export function operation(index) {
  const area = `area${Math.floor(index / ROUTES_PER_CONTROLLER)}`;
  const action = `action${index % ROUTES_PER_CONTROLLER}`;
  return {
    index,
    area,
    action,
    name: `${area}_${action}`,
    description: `Apply ${action} to one record of ${area}, and return the record as it now is.`,
    // A member sees nine tools in ten, so a filtered list is nearly as long as the whole one.
    roles: action === 'action9' ? ['admin'] : ['admin', 'member'],
  };
}

export const operations = (tools) => Array.from({ length: tools }, (_, index) => operation(index));

/** Express tries routes in order, so the middle one costs what the average route costs. */
export const ROUTE_CHOICES = {
  first: () => 0,
  middle: (tools) => Math.floor(tools / 2),
  last: (tools) => tools - 1,
};

export const inputOf = (variant) => ({
  id: 100 + variant,
  title: `Renew the certificate of host ${variant}`,
  priority: 1 + (variant % 5),
  status: STATUSES[variant % STATUSES.length],
  tags: ['ops', 'security'],
});

function rowsOf(bytes) {
  const rows = [];
  for (let size = 0; size < bytes; size += JSON.stringify(rows.at(-1)).length + 1) {
    rows.push({ ...inputOf(rows.length), archived: rows.length % 7 === 0 });
  }
  return rows;
}

/** The handler's own work. */
export function createService(result) {
  const rows = result === 'large' ? rowsOf(500_000) : [];
  return (name, id, { title, priority, status, tags }) => ({
    operation: name,
    id,
    title,
    priority,
    status,
    tags,
    rows,
  });
}
