/**
 * How a route pages its list, where `all` does not recognise it. Give only what is not recognised.
 * An argument's name is as agents see it, such as `query.p` for nested arguments.
 */
export interface McpPaging {
  /** The argument that takes a page's number. */
  page?: string;
  /** The number of the first page. By default the server finds out. */
  firstPage?: 0 | 1;
  /** The argument that takes the number of rows to skip. */
  offset?: string;
  /** The argument that takes the value at `next`. */
  cursor?: string;
  /** The argument that takes the number of rows in a page. */
  size?: string;
  /** The page size to ask for. The default is the schema's maximum, up to 1,000, or else 100. */
  maxSize?: number;
  /** The dotted path of the rows in the route's answer. */
  rows?: string;
  /** The path of the number of all rows. `false` ignores a total that is not reliable. */
  total?: string | false;
  /** The path of the next page's cursor or link, or of a flag that is true while there are more pages. */
  next?: string;
}
