/** What the user typed into the sign-in form, by the names in `login.fields` if that is set. */
export interface McpSignIn {
  /** An optional field that was left empty is `''`. */
  readonly [name: string]: string;
  readonly username: string;
  readonly password: string;
}

/** One input of the sign-in form. */
export interface McpLoginField {
  readonly name: string;
  readonly label: string;
  /** A `password` is masked, kept out of logs, and never trimmed or shown again. @default 'text' */
  readonly type?: 'text' | 'email' | 'password' | 'tel' | 'number';
  readonly optional?: boolean;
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
  /** These override the claims that were stored at sign-in. */
  claims?: object | undefined;
  /**
   * How long this replica may cache the credentials. By default they are fetched for each request.
   */
  ttlMs?: number | undefined;
}

/** An agent that a user has connected. */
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
  /** The hidden fields that the form must include. */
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

/** A call that waits for the user. Its form sends `decision`, which is `approve` or `decline`. */
export interface McpPendingApproval {
  readonly agentName: string;
  /** It may quote the agent's arguments. */
  readonly question: string;
  readonly url: string;
  readonly form: McpLoginForm;
}

/** What the pages for a signed-in user have in common. */
interface SignedInPage {
  readonly userName: string;
  /** Leads to the sign-in again, for another account. */
  readonly switchUrl: string;
}

/** The data of a login page. Its texts are not HTML-escaped. */
export type McpLoginPage = { readonly serverName: string } & (
  | {
      /** Its form sends `fields`. To cancel a connection, it sends `decision` as `deny`. */
      readonly kind: 'sign-in';
      readonly purpose: 'connect' | 'agents' | 'approval';
      /** For any purpose but `connect`, the server itself. */
      readonly client: McpLoginClient;
      readonly form: McpLoginForm;
      /** Each has the value that was typed last time, except for passwords. */
      readonly fields: readonly (McpLoginField & { readonly value: string })[];
      readonly username: string;
      readonly error: string | undefined;
    }
  | (SignedInPage & {
      /** Its form sends `decision`, which is `allow` or `deny`. */
      readonly kind: 'consent';
      readonly client: McpLoginClient;
      readonly form: McpLoginForm;
      readonly scopes: readonly { readonly name: string; readonly description: string }[];
      /**
       * Whether the "allow changes" checkbox starts ticked. It is `undefined` if no tool writes. A
       * form that shows the checkbox must send `changesAsked`, and `changes` if it is ticked. If
       * the form has no checkbox, this value applies.
       */
      readonly changes: boolean | undefined;
      readonly agentsUrl: string;
    })
  | (SignedInPage & {
      readonly kind: 'agents';
      readonly agents: readonly (McpConnectedAgent & {
        readonly scopeDescriptions: readonly string[];
        readonly mayWrite: boolean;
        readonly lastUsedAt: Date | undefined;
        /** The form that disconnects this agent. */
        readonly form: McpLoginForm;
      })[];
      readonly approvals: readonly McpPendingApproval[];
    })
  | (SignedInPage & McpPendingApproval & { readonly kind: 'approval' })
  | {
      readonly kind: 'done' | 'error';
      readonly title: string;
      readonly message: string;
      /** A link to continue with, if there is one. */
      readonly link: { readonly url: string; readonly label: string } | undefined;
    }
);

export interface McpLoginOptions {
  /** At least 32 bytes. In a list, the first encrypts new records, and any decrypts old ones. */
  secret: string | Uint8Array | readonly (string | Uint8Array)[];
  /** Each scope that an agent may ask for, with its description for the consent page. */
  scopes?: Readonly<Record<string, string>>;
  /** What a first login asks for. Agents ask for the rest when they need it. @default all */
  defaultScopes?: readonly string[];
  /** The inputs of the sign-in form. @default a username and a password */
  fields?: readonly McpLoginField[];
  /** `false` offers registration only, for a server that cannot reach the internet. @default true */
  metadataDocuments?: boolean;
  /** The app's own sign-in page, which must send the browser on to `returnTo`. */
  signInUrl?: (returnTo: string) => string;
  /** Returns a page's HTML. `html` is the default page. */
  render?: (page: McpLoginPage, html: string) => string | Promise<string>;
  /** The custom schemes of desktop apps, such as `cursor`, that a redirect URI may use. */
  redirectSchemes?: readonly string[];
  /** @default 1 hour */
  accessTokenTtlMs?: number;
  /** How long an unused agent stays connected. @default 30 days */
  refreshTokenTtlMs?: number;
}
