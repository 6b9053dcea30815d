// A folder of src/ imports only from the rows below its own. CONTRIBUTING.md says what each does.
const ROWS = [
  ['cli', 'testing'],
  ['client', 'redis', 'postgres'],
  ['module'],
  // Whole jobs are features too. They are made of other calls, and use the budget and approval.
  ['scripts'],
  ['downloads', 'each', 'edit', 'paging'],
  // Features. Only `module/` names them, and none imports another.
  ['approval', 'budget', 'files', 'login', 'skills', 'tasks', 'types'],
  ['transport'],
  ['protocol'],
  ['built-in-tools'],
  ['invocation'],
  ['authorization', 'results'],
  ['catalog'],
  ['arguments', 'dispatch'],
  ['routing'],
  ['platforms', 'decorators'],
  ['quota'],
  ['schema', 'secrets', 'store', 'telemetry'],
  ['nest'],
  ['options'],
  ['interfaces', 'json'],
  ['common'],
];

const within = (folders) => `^src/(${folders.join('|')})/`;

const oneWay = ROWS.flatMap((row, index) =>
  row.map((folder) => ({
    name: `${folder}-imports-only-from-below`,
    from: { path: within([folder]) },
    to: { path: '^src/', pathNot: within([folder, ...ROWS.slice(index + 1).flat()]) },
  })),
);

export default {
  forbidden: [
    ...oneWay,
    // Types may refer to each other, as a server and the calls that it runs do.
    {
      name: 'no-cycle',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'folder-needs-a-row',
      from: { pathNot: [within(ROWS.flat()), '^src/index\\.ts$'] },
      to: {},
    },
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    includeOnly: '^src/',
    exclude: '\\.spec\\.ts$',
    // Type imports count too.
    tsPreCompilationDeps: true,
  },
};
