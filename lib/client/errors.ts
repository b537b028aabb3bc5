import * as z from 'zod';
import { errorInfo, isRefusalName, Refusal } from '../model/errors.js';

/** The user's AWS set-up keeps Relatch from the deployment. Trying again unchanged does not help. */
export class AccessError extends Error {
  constructor(
    override readonly name: 'NoRegion' | 'NoAwsCredentials' | 'BadAwsCredentials' | 'AccessDenied',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A deployed function or state machine failed for a reason that is not the request's. */
export class DeploymentFault extends Error {
  constructor(
    override readonly name: 'FunctionFailed' | 'StartFailed',
    message: string,
  ) {
    super(message);
  }
}

const BAD_CREDENTIALS = /^(ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidSignature)/;
const SIGN_IN = 'Sign in (such as with "aws sso login") or set AWS_PROFILE.';

const GRANTS = {
  read: 'a role that was given relatch.grantRead(role) or relatch.grantOperate(role)',
  operate: 'a role that was given relatch.grantOperate(role)',
};
export type Grant = keyof typeof GRANTS;

/** An SDK error in the user's terms, where it is theirs to fix. */
export function explained(error: unknown, needs: Grant = 'operate'): unknown {
  const { name, message } = errorInfo(error);
  const options = { cause: error };
  if (message === 'Region is missing') {
    return new AccessError('NoRegion', 'No AWS region is set. Set AWS_REGION, or use a profile that has one.', options);
  }
  if (name === 'CredentialsProviderError' || name === 'TokenProviderError') {
    return new AccessError('NoAwsCredentials', `There are no usable AWS credentials (${message}). ${SIGN_IN}`, options);
  }
  if (BAD_CREDENTIALS.test(name)) {
    return new AccessError('BadAwsCredentials', `AWS refused your credentials (${message}). ${SIGN_IN}`, options);
  }
  if (name === 'AccessDeniedException') {
    const fix = `This needs ${GRANTS[needs]} in the CDK app.`;
    return new AccessError('AccessDenied', `AWS denied access (${message}). ${fix}`, options);
  }
  return error;
}

const lambdaErrorSchema = z.object({ errorType: z.string().default('Error'), errorMessage: z.string() });

/** Lambda's account of a function's error: an invocation's payload, or the cause of the execution that it failed. */
export function functionError(functionName: string, payload: string): Refusal | DeploymentFault {
  const { errorType, errorMessage } = lambdaErrorSchema.parse(JSON.parse(payload));
  if (isRefusalName(errorType)) return new Refusal(errorType, errorMessage);
  return new DeploymentFault('FunctionFailed', `${functionName} failed with ${errorType}: ${errorMessage}`);
}

const NETWORK_CODES = /^(ECONN(REFUSED|RESET|ABORTED)|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/;

export function isNetworkError(error: unknown): boolean {
  return error instanceof Error && 'code' in error && NETWORK_CODES.test(String(error.code));
}

/** Whether an SDK error may be gone by the next call. */
export function isPassing(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (isNetworkError(error) || ('$fault' in error && error.$fault === 'server')) return true;
  return /Timeout|Throttl|TooManyRequests|LimitExceededException|RequestLimit|ThroughputExceeded/.test(error.name);
}
