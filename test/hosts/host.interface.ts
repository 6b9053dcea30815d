export interface ToolCall {
  name: string;
  arguments: Record<string, unknown>;
}

export interface ShownTool {
  /** The server's own name for it. */
  name: string;
  description: string;
  inputSchema: any;
}

/** What a host has put before the model. */
export interface Shown {
  /** The server's tools alone. */
  tools: ShownTool[];
  /** The text of each call's result so far, without the host's own wrapping. */
  results: string[];
}

/** One host program: how to start it, and the wire format of its model. It calls the server "tracker". */
export interface Host {
  name: string;
  /** Its script, in the installed packages. */
  program: string;
  /** Without a token, it uses OAuth. */
  launch(addresses: { model: string; url: string; token?: string }): {
    args: string[];
    env: Record<string, string>;
    /** By their path in the home folder. */
    files?: Record<string, string>;
  };
  /** The arguments with which it signs in to the server, and ends. */
  signInArgs: string[];
  signsInAtTerminal?: boolean;
  /** A question that it asks on the terminal before it opens a browser. */
  signInQuestion?: string;
  /** Matches the path at which it asks the model for a turn. */
  turnPath: RegExp;
  read(request: any): Shown;
  /** The events of a turn that makes these calls at once. With none, it ends the conversation. */
  answer(calls: ToolCall[], id: string): object[];
}
