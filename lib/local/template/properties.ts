import * as z from 'zod';
import { eventPattern } from '../events/pattern.js';

// Each schema is strict, so a property that the engine does not know is an error.

/** A property that changes nothing that a handler or an execution can observe locally. */
const inert = z.unknown().optional();
const deadLetterConfig = z.strictObject({ Arn: z.string() }).optional();
const state = z.enum(['ENABLED', 'DISABLED']).default('ENABLED');
const keySchema = z.array(z.strictObject({ AttributeName: z.string(), KeyType: z.enum(['HASH', 'RANGE']) }));
const retryPolicy = z
  .strictObject({
    MaximumRetryAttempts: z.number().default(185),
    MaximumEventAgeInSeconds: z.number().default(86_400),
  })
  .prefault({});

/** Types that the engine accepts and that do nothing by themselves. */
export const PASSIVE_TYPES =
  /^AWS::(ApiGatewayV2::(Api|ApiMapping|Route|Stage)|Lambda::Permission|Logs::LogGroup|IAM::(Role|Policy|ManagedPolicy)|SNS::Topic(Policy)?|SQS::Queue(Policy)?|CloudWatch::Alarm|EC2::\w+|ECS::Cluster|Events::EventBus|Scheduler::ScheduleGroup|SecretsManager::Secret)$/;

export const tableProperties = z.strictObject({
  KeySchema: keySchema,
  AttributeDefinitions: z.array(z.strictObject({ AttributeName: z.string(), AttributeType: z.string() })),
  GlobalSecondaryIndexes: z
    .array(
      z.strictObject({
        IndexName: z.string(),
        KeySchema: keySchema,
        Projection: z.strictObject({ ProjectionType: z.string(), NonKeyAttributes: z.array(z.string()).optional() }),
      }),
    )
    .optional(),
  BillingMode: z.literal('PAY_PER_REQUEST'),
  TableName: inert,
  // DynamoDB promises no time by which an expired item is gone, so keeping it is faithful.
  TimeToLiveSpecification: inert,
  PointInTimeRecoverySpecification: inert,
  DeletionProtectionEnabled: inert,
  SSESpecification: inert,
  Tags: inert,
});

export const functionProperties = z.strictObject({
  Code: z.strictObject({ S3Bucket: inert, S3Key: z.string() }),
  Handler: z.string().regex(/^[^.]+\.\w+$/),
  Runtime: z.string().regex(/^(nodejs|python)/),
  Role: z.unknown(),
  Timeout: z.number().default(3),
  MemorySize: z.number().default(128),
  Environment: z.strictObject({ Variables: z.record(z.string(), z.unknown()) }).default({ Variables: {} }),
  DeadLetterConfig: z.strictObject({ TargetArn: z.string() }).optional(),
  FunctionName: inert,
  Architectures: inert,
  Description: inert,
  KmsKeyArn: inert,
  LoggingConfig: inert,
  RecursiveLoop: inert,
  TracingConfig: inert,
  VpcConfig: inert,
  Tags: inert,
});

export const eventInvokeProperties = z.strictObject({
  FunctionName: z.string(),
  Qualifier: z.literal('$LATEST'),
  MaximumRetryAttempts: z.number().default(2),
  MaximumEventAgeInSeconds: z.number().default(21_600),
  DestinationConfig: z
    .strictObject({
      OnFailure: z.strictObject({ Destination: z.string().startsWith('arn:aws:sqs:') }).optional(),
      OnSuccess: z.strictObject({ Destination: z.string().includes(':event-bus/') }).optional(),
    })
    .optional(),
});

export const functionUrlProperties = z.strictObject({ AuthType: z.literal('NONE'), TargetFunctionArn: z.string() });

export const integrationProperties = z.strictObject({
  ApiId: inert,
  IntegrationType: z.literal('AWS_PROXY'),
  IntegrationUri: z.string(),
  PayloadFormatVersion: z.literal('2.0'),
});

export const machineProperties = z.strictObject({
  DefinitionString: z.string('must refer only to resources that run locally').optional(),
  DefinitionS3Location: z.strictObject({ Bucket: inert, Key: z.string() }).optional(),
  DefinitionSubstitutions: z.record(z.string(), z.string()).default({}),
  StateMachineType: z.literal('STANDARD').optional(),
  RoleArn: z.unknown(),
  StateMachineName: inert,
  EncryptionConfiguration: inert,
  LoggingConfiguration: inert,
  TracingConfiguration: inert,
  Tags: inert,
});

export const ruleProperties = z.strictObject({
  EventBusName: z.string().optional(),
  EventPattern: eventPattern,
  State: state,
  Targets: z.array(
    z.strictObject({
      Arn: z.string(),
      Id: inert,
      InputTransformer: z.strictObject({ InputTemplate: z.string() }).optional(),
      RetryPolicy: retryPolicy,
      DeadLetterConfig: deadLetterConfig,
    }),
  ),
  Name: inert,
  Description: inert,
  Tags: inert,
});

export const scheduleProperties = z.strictObject({
  ScheduleExpression: z.string(),
  ScheduleExpressionTimezone: z.string().default('UTC'),
  FlexibleTimeWindow: z.strictObject({ Mode: z.literal('OFF') }),
  StartDate: z.iso.datetime().optional(),
  EndDate: z.iso.datetime().optional(),
  State: state,
  Target: z.strictObject({
    Arn: z.string(),
    RoleArn: z.unknown(),
    Input: z.string().default('{}'),
    RetryPolicy: retryPolicy,
    DeadLetterConfig: deadLetterConfig,
  }),
  Name: inert,
  GroupName: inert,
  Description: inert,
  KmsKeyArn: inert,
});

export type TableProperties = z.infer<typeof tableProperties>;
export type RuleProperties = z.infer<typeof ruleProperties>;
export type ScheduleProperties = z.infer<typeof scheduleProperties>;
export type DeliveryPolicy = Pick<ScheduleProperties['Target'], 'RetryPolicy' | 'DeadLetterConfig'>;
