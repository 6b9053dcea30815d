export interface Visited {
  url: URL;
  status: number;
  headers: Headers;
  html: string;
  /** What a reader sees. */
  text: string;
}

const unescape = (html: string) =>
  html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));

export const hiddenFieldsOf = ({ html }: Visited): Record<string, string> =>
  Object.fromEntries(
    [...html.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g)].map(([, name, value]) => [
      name,
      unescape(value),
    ]),
  );

/**
 * A browser with no JavaScript, for one origin: it keeps cookies, follows redirects and sends
 * forms. It stops at a redirect to anywhere else, and gives that URL with the status 0.
 */
export class FormBrowser {
  readonly cookies = new Map<string, { pair: string; path: string }>();
  /** Sent with every request. */
  headers: Record<string, string> = {};

  constructor(private readonly origin: string) {}

  async open(start: string | URL, init: RequestInit = {}): Promise<Visited> {
    let url = new URL(start, this.origin);
    for (let hop = 0; hop < 10; hop++, init = {}) {
      if (url.origin !== this.origin)
        return { url, status: 0, headers: new Headers(), html: '', text: '' };
      const response = await this.request(url, init);
      const { status, headers } = response;
      const html = await response.text();
      const text = unescape(html.replace(/<style>[^]*?<\/style>|<[^>]*>/g, ''));
      if (!headers.has('location')) return { url, status, headers, html, text };
      url = new URL(headers.get('location')!, url);
    }
    throw new Error(`Too many redirects from ${String(start)}`);
  }

  submit(
    page: Visited,
    fields: Record<string, string | undefined>,
    headers = {},
  ): Promise<Visited> {
    const action = /<form method="post" action="(.*?)"/.exec(page.html)?.[1];
    if (!action) throw new Error(`No form in the ${page.status} at ${page.url.href}: ${page.text}`);
    const ticked = [...page.html.matchAll(/type="checkbox" name="(\w+)" value="(\w+)" checked/g)];
    const all = {
      ...hiddenFieldsOf(page),
      ...Object.fromEntries(ticked.map((one) => one.slice(1))),
      ...fields,
    };
    const body = new URLSearchParams(
      Object.entries<string>(all).filter(([, value]) => value !== undefined),
    );
    return this.open(action, { method: 'POST', body, headers });
  }

  /** One request, with no redirect followed. */
  async request(url: URL, init: RequestInit = {}): Promise<Response> {
    const cookie = [...this.cookies.values()]
      .filter(({ path }) => url.pathname.startsWith(path))
      .map(({ pair }) => pair)
      .join('; ');
    const headers = { cookie, ...this.headers, ...(init.headers as object) };
    const response = await fetch(url, { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) {
      const [pair] = line.split(';');
      const path = /; path=([^;]*)/i.exec(line)?.[1] ?? '/';
      const key = `${pair.split('=')[0]} ${path}`;
      if (line.includes('1970')) this.cookies.delete(key);
      else this.cookies.set(key, { pair, path });
    }
    return response;
  }
}
