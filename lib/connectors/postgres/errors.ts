import * as z from 'zod';
import { type ErrorInfo, errorInfo } from '../../model/errors.js';
import { ConnectorError, lasting } from '../connector-error.js';
import type { Server } from './handover.js';
import { lineBreaksIn, type Script, WITHOUT_TRANSACTION } from './script.js';

const serverErrorSchema = z.object({
  severity: z.string(),
  /** The SQLSTATE. */
  code: z.string(),
  message: z.string(),
  hint: z.string().optional(),
  detail: z.string().optional(),
  where: z.string().optional(),
  /** In the statement, counted in characters from 1. */
  position: z.coerce.number().optional(),
});

/** Undefined unless Postgres itself sent the error. */
export function serverError(error: unknown) {
  return serverErrorSchema.safeParse(error).data;
}

const UNTRUSTED = /certificate|altnames|does not support SSL/i;

/** Why no session began. `isReached` says that something listens at the address. */
export function connectionFailure(error: unknown, { host, port }: Server, isReached: boolean): ConnectorError {
  if (error instanceof ConnectorError) return error;
  // A name with several addresses gives one error for each.
  const { message } = errorInfo(error instanceof AggregateError ? error.errors[0] : error);
  const code = serverError(error)?.code;
  const said = `Postgres at ${host}:${port}`;
  if (code && /^(?:28|3D|42|22)/.test(code))
    return lasting('CredentialsRefused', `${said} refused the sign-in: ${message}.`);
  if (!code && UNTRUSTED.test(message)) {
    const advice = /does not support SSL/.test(message)
      ? 'Turn on its TLS. Or, on a network that you trust, set sslmode to disable.'
      : 'Put its authority\'s certificate in the secret\'s "ca". Or, on a network that you trust, set sslmode to no-verify.';
    return lasting('PostgresNotVerified', `${said} could not be verified: ${message}. ${advice}`);
  }
  if (isReached) return new ConnectorError('VendorUnavailable', `${said} took no session: ${message}.`);
  const advice = "Check the secret's host and port, and that the construct's vpc and security groups lead there.";
  return new ConnectorError('VendorUnreachable', `${said} cannot be reached: ${message}. ${advice}`, {
    persistence: 'doubtful',
  });
}

/** The server shut down or ended the session, or gave up this transaction for another's sake. The SQL is not at fault. */
const INTERRUPTED = /^(?:57P0.|25P03|40001|40P01)$/;
const NEEDS_NO_TRANSACTION = ['25001', '2D000'];

/** Undefined if the script was only interrupted. Without a `statement`, the error came as it was to commit. */
export function scriptFailure(
  error: unknown,
  statement: Script['statements'][number] | undefined,
): ErrorInfo | undefined {
  const said = serverError(error);
  if (!said) return undefined;
  const { severity, code, message, hint, detail, where, position = 0 } = said;
  if (INTERRUPTED.test(code) || (code.startsWith('08') && severity === 'FATAL')) return undefined;
  const line = statement && statement.line + lineBreaksIn([...statement.text].slice(0, position).join(''));
  const details = [detail, where].filter(Boolean).join('\n');
  const lines = [
    `${line ? `Line ${line}` : 'The commit'} failed with SQLSTATE ${code}: ${message}`,
    NEEDS_NO_TRANSACTION.includes(code) ? `${WITHOUT_TRANSACTION}.` : hint,
    // They may quote rows, and `lib/model/redaction.ts` cuts from this word on.
    details && `Detail: ${details}`,
  ];
  return { name: 'PostgresSqlFailed', message: lines.filter(Boolean).join('\n') };
}
