export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

const PROVENANCE =
  /^(host|origin|referer|forwarded|via|x-forwarded(-.*)?|(x-real|x-client|true-client|cf-connecting)-ip)$/;
const TRANSPORT =
  /^(connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|accept(-encoding)?|content-(type|length|encoding)|mcp-.*|x-(http-)?method(-override)?|x-(original|rewrite)-url)$/;

/** Some servers and proxies read an underscore as a dash. */
export const plainHeaderName = (name: string): string => name.toLowerCase().replaceAll('_', '-');

/** Why neither an argument nor an authorizer may set this header, if that is so. */
export function whyReserved(name: string): string | undefined {
  if (PROVENANCE.test(plainHeaderName(name))) return 'tells where a request comes from';
  return TRANSPORT.test(plainHeaderName(name)) ? 'belongs to the transport' : undefined;
}
