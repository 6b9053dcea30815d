/** Rejects when PostgreSQL takes longer than `timeoutMs`. */
export function within<T>(timeoutMs: number, answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new Error(`PostgreSQL did not answer within ${timeoutMs} ms.`)),
      timeoutMs,
    );
    void answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
