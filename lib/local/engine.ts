export type { AwsAccount } from './account-types.js';
export { startEngine } from './assemble.js';
export type { Call, Caller, Interceptor } from './calls.js';
export type { Engine, EngineOptions } from './engine-types.js';
export { AwsError, ConnectionReset, EngineError, StateDirInUse, TemplateError, UnresolvedVariable } from './errors.js';
export type { Counters, DeadLetter, LogEntry, TopicMessage } from './records.js';
export type { ExecutionSummary } from './states/execution.js';
export type { NotRun } from './template/deployment.js';
export type { ResolvedResource } from './template/specs.js';
