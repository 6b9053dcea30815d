/** The size that the targets are stated for. */
export const BASE_SIZE = 100;

/** A warm-up ends at its count of requests, or at its time where each request is long. */
export const SCENARIOS = {
  call: {
    sides: ['rest', 'ours', 'ahead', 'peer'],
    sizes: [10, BASE_SIZE, 1000],
    warmUp: { requests: 20_000, ms: 8000 },
  },
  large: {
    sides: ['rest', 'ours', 'peer'],
    sizes: [BASE_SIZE],
    warmUp: { requests: 500, ms: 1500 },
  },
  list: {
    sides: ['ours', 'filtered', 'peer'],
    sizes: [BASE_SIZE, 1000],
    warmUp: { requests: 8000, ms: 2500 },
  },
  search: {
    sides: ['searchList', 'search', 'guardedList'],
    sizes: [1000],
    warmUp: { requests: 2000, ms: 4000 },
  },
};

export const appOf = ({ side }) => (side === 'filtered' ? 'ours' : side);

/** `--baseline` adds a side: the app of `ours`, on another build. */
export const withBaseline = (sides, { baseline }) =>
  baseline && sides.includes('ours') ? [...sides, 'baseline'] : sides;

export function warmUpOf(scenario, { warmup }) {
  return warmup ? { requests: warmup, ms: 120_000 } : SCENARIOS[scenario].warmUp;
}

/** The whole product takes too long, so unless asked the rarer axes vary in one case only. */
export function casesOf(scenario, adapter, { sizes, eras, sides, route, baseline }) {
  const usualSizes = adapter === 'express' ? SCENARIOS[scenario].sizes : [BASE_SIZE];
  const result = scenario === 'large' ? 'large' : 'small';
  return (sizes ?? usualSizes).flatMap((tools) => {
    const isBase = tools === BASE_SIZE && adapter === 'express';
    const variesEra = isBase && scenario !== 'large';
    const chosenEras = eras ?? (variesEra ? ['modern', 'legacy'] : ['modern']);
    const isChosen = (side) => sides?.includes(side) ?? (side !== 'ahead' || isBase);
    return withBaseline(SCENARIOS[scenario].sides.filter(isChosen), { baseline }).flatMap((side) =>
      (side === 'rest' ? [undefined] : chosenEras).map((era) => {
        return { scenario, adapter, tools, side, era, result, route };
      }),
    );
  });
}
