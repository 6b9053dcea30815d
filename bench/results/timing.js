// Times one step of handling a result, against JSON.parse of the same text and at ten times the size.
const WARM_UP_ROUNDS = 5;

function measureCpu(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

/** `makeText` takes a size in megabytes. `prepare` takes a text, and gives the work to time. */
export function timeAgainstParsing(makeText, prepare, rounds) {
  const text = makeText(1);
  const [small, large] = [prepare(text), prepare(makeText(10))];
  const sample = () => ({
    parse: measureCpu(() => JSON.parse(text)),
    cpu: measureCpu(small),
    tenfold: measureCpu(large),
  });
  const samples = Array.from({ length: WARM_UP_ROUNDS + rounds }, sample).slice(WARM_UP_ROUNDS);
  return { characters: text.length, samples };
}
