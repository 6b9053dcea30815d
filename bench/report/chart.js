import { BASE_SIZE } from '../measure/cases.js';
import { REVISIONS } from '../measure/requests.js';
import { summarise } from '../measure/statistics.js';
import { ADAPTERS, findCase, number } from './tables.js';

// A page's theme need not be the system's, so the chart has one grey that reads on both.
const INK = '#767c85';
const SIDES = {
  rest: { label: 'Plain REST', colour: '#9aa1ab' },
  ours: { label: 'nestjs-mcp-controllers', colour: '#2f81f7' },
  peer: { label: '@rekog/mcp-nest', colour: '#d9822b' },
};
const PANELS = [
  { scenario: 'call', adapter: 'express', sides: ['rest', 'ours', 'peer'] },
  { scenario: 'call', adapter: 'fastify', sides: ['rest', 'ours', 'peer'] },
  { scenario: 'list', adapter: 'express', sides: ['ours', 'peer'] },
];
const [MARGIN, LABELS, COLUMN, BAR, ROW] = [12, 180, 320, 230, 24];

const text = (x, y, content, more = '') => `<text x="${x}" y="${y}" ${more}>${content}</text>`;

function cpuOf({ cases }, { scenario, adapter }, side) {
  const era = side === 'rest' ? undefined : 'modern';
  const { samples } = findCase(cases, { scenario, adapter, side, era, tools: BASE_SIZE });
  return summarise(samples.map(({ cpu }) => cpu));
}

function drawPanel(runs, panel, top) {
  const figures = runs.map((run) => panel.sides.map((side) => cpuOf(run, panel, side)));
  const scale = BAR / Math.max(...figures.flat().map(({ high }) => high));
  const title = `tools/${panel.scenario}, ${ADAPTERS[panel.adapter]}`;
  const parts = [text(MARGIN, top, title, 'font-weight="bold"')];
  const yOf = (row) => top + 10 + row * ROW;
  panel.sides.forEach((side, row) => parts.push(text(MARGIN, yOf(row) + 13, SIDES[side].label)));
  figures.forEach((column, at) => {
    const left = LABELS + at * COLUMN;
    const xOf = (value) => Math.round(left + value * scale);
    parts.push(text(left, top, `Node ${parseInt(runs[at].version)}`, 'font-weight="bold"'));
    column.forEach(({ median, low, high }, row) => {
      const { colour } = SIDES[panel.sides[row]];
      const [y, width] = [yOf(row), Math.max(1, xOf(median) - left)];
      parts.push(
        `<rect x="${left}" y="${y}" width="${width}" height="17" rx="2" fill="${colour}"/>`,
        `<path d="M${xOf(low)} ${y + 4.5}v8m0 -4H${xOf(high)}m0 -4v8" fill="none" stroke="${INK}"/>`,
        text(xOf(high) + 7, y + 13, `${number(median)} µs`),
      );
    });
  });
  return parts;
}

export const canDrawChart = ({ runs }) =>
  runs.every(({ cases }) =>
    PANELS.every(({ scenario, adapter }) => findCase(cases, { scenario, adapter })),
  );

export function drawChart({ runs }) {
  const title = `Server CPU per request, ${BASE_SIZE} tools, revision ${REVISIONS.modern}`;
  const parts = [
    text(MARGIN, 22, title, 'font-size="15" font-weight="bold"'),
    text(MARGIN, 42, 'Shorter is better. Each group has its own scale.'),
  ];
  let top = 76;
  for (const panel of PANELS) {
    parts.push(...drawPanel(runs, panel, top));
    top += panel.sides.length * ROW + 38;
  }
  const [width, height] = [LABELS + runs.length * COLUMN, top - 20];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="${INK}">`,
    `<title>${title}</title>`,
    ...parts,
    '</svg>\n',
  ].join('\n');
}
