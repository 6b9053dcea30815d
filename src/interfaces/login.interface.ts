/** What the user typed into the sign-in form. */
export interface McpSignIn {
  readonly username: string;
  readonly password: string;
}

/** Someone who has signed in. */
export interface McpUser {
  /** Identifies the user, uniquely across tenants. */
  subject: string;
  /** Shown on the consent page. The default is the subject. */
  name?: string | undefined;
  /** Stored as JSON for as long as the agent is connected. */
  claims?: Readonly<Record<string, unknown>> | undefined;
}

/** What the app's own guards accept for a user. */
export interface McpCredentials {
  headers: Readonly<Record<string, string>>;
  /** They win over those stored at sign-in. */
  claims?: object | undefined;
}

/** An agent that a user has allowed. */
export interface McpConnectedAgent {
  /** For `McpLoginService.revoke()`. It is safe in a URL. */
  readonly id: string;
  readonly clientId: string;
  /** Chosen by the client. Escape it. */
  readonly name: string;
  readonly scopes: readonly string[];
  readonly createdAt: Date;
}

export interface McpLoginForm {
  /** The form is sent here, by POST. */
  readonly action: string;
  /** The hidden fields that it must hold. */
  readonly fields: Readonly<Record<string, string>>;
}

export interface McpLoginClient {
  /** Chosen by the client. */
  readonly name: string;
  /** The host that serves the client's metadata document, if it has one. */
  readonly host: string | undefined;
  /** Where the browser goes after consent: a host, or an app's own scheme and host. */
  readonly returnsTo: string;
  /** Whether that is a program on the user's own device. */
  readonly isLocal: boolean;
}

/** What a page shows. No text in it is escaped. */
export type McpLoginPage = { readonly serverName: string } & (
  | {
      /** Its form sends `username` and `password`. */
      readonly kind: 'sign-in';
      readonly client: McpLoginClient;
      readonly form: McpLoginForm;
      readonly username: string;
      readonly error: string | undefined;
    }
  | {
      /** Its form sends `decision`, which is `allow` or `deny`. */
      readonly kind: 'consent';
      readonly client: McpLoginClient;
      readonly form: McpLoginForm;
      readonly userName: string;
      readonly scopes: readonly { readonly name: string; readonly description: string }[];
    }
  | { readonly kind: 'error'; readonly message: string }
);

export interface McpLoginOptions {
  /** At least 32 bytes. Of a list, the first protects new records and all open old ones. */
  secret: string | Uint8Array | readonly (string | Uint8Array)[];
  /** Each scope that an agent may ask for, and its words on the consent page. */
  scopes?: Readonly<Record<string, string>>;
  /** What a first login asks for. Agents ask for the rest when they need it. @default all */
  defaultScopes?: readonly string[];
  /** The app's own sign-in page, which must send the browser on to `returnTo`. */
  signInUrl?: (returnTo: string) => string;
  /** Gives a page's HTML. `html` is ours. */
  render?: (page: McpLoginPage, html: string) => string | Promise<string>;
  /** Desktop apps' own schemes, such as `cursor`, that a redirect URI may have. */
  redirectSchemes?: readonly string[];
  /** @default 1 hour */
  accessTokenTtlMs?: number;
  /** How long an unused agent stays connected. @default 30 days */
  refreshTokenTtlMs?: number;
}
