/** An IAM statement that allows something. */
export interface Grant {
  actions: readonly string[];
  resources: readonly string[];
  conditions?: Record<string, Record<string, string | string[]>>;
}

/** What is known when the stack is synthesized. A value that only a deployment knows is a CDK token. */
export interface GrantScope {
  /** The construct's `name`. */
  name: string;
  partition: string;
  region: string;
  account: string;
  /** Fills in `{{ vars.NAME }}` in the text of the named option, and refuses any other template. */
  fillVars(option: string, text: string): string;
}

/** The AWS rights that one task needs. A function, so it is left out when the dag is deployed as JSON. */
export type TaskGrants = (scope: GrantScope) => readonly Grant[];
