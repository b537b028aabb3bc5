import { devNull } from 'node:os';
import { ENGINE_VARIABLE, PROGRAM_VARIABLE, STAND_INS_VARIABLE } from '../../model/format/code.js';
import { USER_CODE_KEY } from '../account.js';
import type { Context } from '../context.js';
import type { FunctionSpec } from '../template/specs.js';

function engineAccess(key: string, endpoint: string): Record<string, string> {
  return {
    AWS_ACCESS_KEY_ID: key,
    AWS_SECRET_ACCESS_KEY: 'local',
    AWS_ENDPOINT_URL: endpoint,
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

/** What the user's own code knows of AWS. Their profile and keys stay out of its reach unless they say `--aws`. */
export function codeEnvironment({ aws, region }: Context, endpoint: string): Record<string, string> {
  return {
    TZ: 'UTC',
    ...(aws?.variables ?? engineAccess(USER_CODE_KEY, endpoint)),
    AWS_REGION: region,
    AWS_DEFAULT_REGION: region,
  };
}

/** Only `PATH` is inherited from the engine's process. */
export function environmentOf(spec: FunctionSpec, context: Context, endpoint: string): Record<string, string> {
  return {
    TZ: ':UTC',
    PATH: process.env.PATH ?? '',
    ...spec.variables,
    ...((spec.isRunner && context.aws?.variables) || engineAccess(spec.isRunner ? USER_CODE_KEY : 'local', endpoint)),
    [ENGINE_VARIABLE]: endpoint,
    ...(context.standIns && { [STAND_INS_VARIABLE]: 'true' }),
    ...(context.program && { [PROGRAM_VARIABLE]: context.program }),
    LAMBDA_TASK_ROOT: spec.codeDir,
    AWS_LAMBDA_FUNCTION_NAME: spec.name,
    AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(spec.memoryMb),
    AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
    AWS_REGION: context.region,
    AWS_DEFAULT_REGION: context.region,
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  };
}
