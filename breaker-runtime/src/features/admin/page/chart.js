// The last minute of one breaker's calls.

const CHART_MS = 60_000;
/** A rate over a shorter time would be mostly noise. */
const SHORTEST_BAR_MS = 800;

let samples = [];

/**
 * Each bar spans the time between two readings, on the server's clock, and is as high as the rate
 * over that time. So a late or lost answer makes a wider bar, and never a dip.
 */
function showChart(at, { successes, failures, rejected }) {
  if (at < samples.at(-1)?.at) samples = [];
  if (!(at - samples.at(-1)?.at < SHORTEST_BAR_MS)) samples.push({ at, totals: [successes, failures, rejected] });
  while (samples[1]?.at < at - CHART_MS) samples.shift();

  const bars = samples.slice(1).map((sample, i) => {
    const width = sample.at - samples[i].at;
    const rates = sample.totals.map((total, kind) => (Math.max(0, total - samples[i].totals[kind]) * 1000) / width);
    return { x: samples[i].at - samples.at(-1).at + CHART_MS, width, rates };
  });
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const highest = Math.max(1, ...bars.map((bar) => sum(bar.rates)));
  const captions = $("figcaption").children;
  ["succeeded", "failed", "refused"].forEach((word, kind) => {
    const outline = ({ x, width, rates }) =>
      `M${x} ${100 - (100 * sum(rates.slice(0, kind))) / highest}v${(-100 * rates[kind]) / highest}h${width}v${(100 * rates[kind]) / highest}z`;
    $("svg").children[kind].setAttribute("d", bars.map(outline).join(""));
    setText(captions[kind], `${bars.length ? number(Math.round(bars.at(-1).rates[kind])) : "–"} ${word}`);
  });
  setText(captions[3], `the last minute, since this view was opened; the top is ${number(Math.round(highest))}`);
}
