import { errorInfo, isRefusalName, Refusal } from '../model/errors.js';
import type { Right } from '../model/format/api.js';
import { fromLambdaError } from '../model/format/lambda-errors.js';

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

const GRANTS: Record<Right, string> = {
  read: 'a role that was given relatch.grantRead(role) or relatch.grantOperate(role)',
  operate: 'a role that was given relatch.grantOperate(role)',
};

/** An SDK error in the user's terms, where it is theirs to fix. */
export function explained(error: unknown, needs: Right = 'operate'): unknown {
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

/** `report` is Lambda's: an invocation's payload, or the cause of the execution that the function failed. */
export function functionError(functionName: string, report: string): Refusal | DeploymentFault {
  const { name, message, remedies } = fromLambdaError(report);
  if (isRefusalName(name)) return new Refusal(name, message, { remedies });
  return new DeploymentFault('FunctionFailed', `${functionName} failed with ${name}: ${message}`);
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
