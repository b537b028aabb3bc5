/** An AWS SDK's request, without its signature. */
export interface AccountRequest {
  /** As in IAM, such as `ecs`. */
  service: string;
  region: string;
  /** The operation, where a header names it; else the HTTP method. */
  action: string;
  method: string;
  /** With the query. */
  path: string;
  headers: Record<string, string>;
  body: string;
}

/** A real account, which the engine may use only because the user said so. */
export interface AwsAccount {
  id: string;
  region: string;
  /** The variables through which the user's code finds credentials for it. */
  variables: Record<string, string>;
  send(request: AccountRequest): Promise<Response>;
}
