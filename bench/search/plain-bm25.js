// The baseline: BM25 over one field of lower-case words, with no stems, weights or stop words.
const [K1, B] = [1.5, 0.75];

const wordsOf = (text) => text.toLowerCase().match(/[a-z\d]{2,}/g) ?? [];

/** Gives a function from a query to the indexes of the texts that match it, the best first. */
export function plainBm25(texts) {
  const documents = texts.map(wordsOf);
  const meanLength = documents.flat().length / documents.length;
  const scoreOf = (words, word) => {
    const holders = documents.filter((other) => other.includes(word)).length;
    const rarity = Math.log(1 + (documents.length - holders + 0.5) / (holders + 0.5));
    const count = words.filter((other) => other === word).length;
    return (rarity * count) / (count + K1 * (1 - B + (B * words.length) / meanLength));
  };
  return (query) =>
    documents
      .map((words, at) => [at, wordsOf(query).reduce((sum, word) => sum + scoreOf(words, word), 0)])
      .filter(([, score]) => score > 0)
      .sort((a, b) => b[1] - a[1])
      .map(([at]) => at);
}
