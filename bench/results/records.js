// The same records on every run.
const SUBJECTS = ['Checkout', 'Search', 'Invoice', 'Sign-in', 'Export', 'Basket', 'Profile'];
const FAULTS = ['is slow', 'fails on Safari', 'loses its state', 'shows the wrong total'];

export const issue = (id) => ({
  id,
  title: id === 737 ? 'Crème brûlée is sold out' : `${SUBJECTS[id % 7]} ${FAULTS[id % 4]}`,
  status: id % 5 === 0 ? 'open' : 'done',
  description: `Seen on build ${4000 + id}. It happens on about one try in ${(id % 9) + 2}.`,
  reporter: { id: id % 40, name: `User ${id % 40}`, email: `user${id % 40}@example.com` },
  labels: ['bug', SUBJECTS[id % 7].toLowerCase()],
  createdAt: new Date(Date.UTC(2026, 0, 1, id)).toISOString(),
});

export const issues = (count) => Array.from({ length: count }, (_, at) => issue(at + 1));

export const tree = (depth, name = 'root') => ({
  name,
  children: depth === 0 ? [] : ['a', 'b', 'c'].map((key) => tree(depth - 1, `${name}/${key}`)),
});

export const table = (count) =>
  ['id,title,status', ...issues(count).map(({ id, title, status }) => `${id},${title},${status}`)]
    .map((line) => `${line}\n`)
    .join('');
