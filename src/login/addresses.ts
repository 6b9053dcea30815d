import ipaddr from 'ipaddr.js';

export const isPublicAddress = (ip: string): boolean =>
  ipaddr.isValid(ip) && ipaddr.process(ip).range() === 'unicast';

/** Some proxies, such as Azure's, forward `192.0.2.1:51234` or `[2001:db8::1]:51234`. */
export const dropPort = (address: string): string =>
  address.replace(/^(?:([\d.]+):\d+|\[(.+)\](?::\d+)?)$/, '$1$2');

/** Whoever has one IPv6 address has its whole /64, so that counts as one address. */
export function toNetwork(ip: string): string {
  if (!ipaddr.isValid(ip)) return ip;
  const address = ipaddr.process(ip);
  return 'parts' in address ? address.parts.slice(0, 4).join(':') : address.toString();
}
