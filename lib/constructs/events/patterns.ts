import {
  DefaultTokenResolver,
  type IPostProcessor,
  type IResolvable,
  type IResolveContext,
  Reference,
  Stack,
  StringConcat,
  Token,
  Tokenization,
} from 'aws-cdk-lib';
import { locate } from '../../connectors/kit/aws-resource.js';
import { BUCKET } from '../../connectors/s3/options.js';
import type { Dag } from '../../model/dag/manifest.js';
import { digestOf } from '../../model/digest.js';
import { Refusal, within } from '../../model/errors.js';
import { type EventPattern, patternSchema } from '../../model/events/pattern.js';
import type { StartSource } from '../../model/events/sources.js';
import { UPLOAD_EVENT, unencodedStart } from '../../model/events/uploads.js';
import { LIMITS } from '../../model/limits.js';
import { cfnBucketOf } from './buckets.js';
import { eventOptionsOf, type S3ObjectOptions, s3OptionsOf } from './start-on.js';

// From a `startOn` entry to the pattern of its rule, and to what the events function is told of it.

/** It is a token if only the deployment knows it. */
export function bucketNameOf({ bucket }: S3ObjectOptions): string {
  if (typeof bucket !== 'string') {
    // A bucket with no name of its own has a token here that comes to nothing.
    const declared = cfnBucketOf(bucket)?.bucketName;
    return declared === undefined || Token.isUnresolved(declared) ? bucket.bucketName : declared;
  }
  if (bucket.includes('{{')) throw new Refusal('InvalidDag', `bucket takes no template; ${BUCKET.help}.`);
  return locate(BUCKET, bucket)?.name ?? bucket;
}

function eventBridgeForm(source: StartSource): object {
  const { detailType, ...fields } = eventOptionsOf(source).pattern;
  return { ...fields, ...(detailType !== undefined && { 'detail-type': detailType }) };
}

/** With CloudFormation's references where it had tokens. */
export function rulePatternOf(stack: Stack, source: StartSource): object {
  if (source.kind === 'event') return stack.resolve(eventBridgeForm(source));
  // Matchers in one list are alternatives, and a bus allows few wildcards. So the function checks the suffix.
  const prefix = unencodedStart(source.prefix ?? '');
  const detail = {
    bucket: { name: [bucketNameOf(s3OptionsOf(source))] },
    ...(prefix && { object: { key: [{ prefix }] } }),
  };
  return stack.resolve({ source: [UPLOAD_EVENT.source], 'detail-type': [UPLOAD_EVENT.detailType], detail });
}

/**
 * The dag's sources as they are deployed. A changed one gets a new id and so a new rule, which CloudFormation makes before
 * it deletes the old one. No event then falls between the two.
 */
export function deployedSources(stack: Stack, dag: Dag): StartSource[] | undefined {
  return dag.startOn?.map((source) =>
    within(`Dag "${dag.id}", startOn`, () => {
      const rulePattern = rulePatternOf(stack, source);
      const id = digestOf(dag.id, rulePattern, source).slice(0, 16);
      if (source.kind === 'event') return { ...source, id, pattern: patternForAnyDeployment(source) };
      const bucket = bucketNameOf(s3OptionsOf(source));
      return { ...source, id, bucket: Token.isUnresolved(bucket) ? undefined : bucket };
    }),
  );
}

/** Resolves tokens such as those of the CDK's `Match`, and leaves a mark where one refers to a resource. */
class WithoutReferences extends DefaultTokenResolver {
  constructor() {
    super(new StringConcat());
  }

  override resolveToken(token: IResolvable, context: IResolveContext, postProcessor: IPostProcessor): unknown {
    return Reference.isReference(token) ? '@unknown@' : super.resolveToken(token, context, postProcessor);
  }
}

/** The pattern for an event that a person gives. Where only the deployment knows a value, it takes any. */
export function patternForAnyDeployment(source: StartSource): EventPattern {
  const known = Tokenization.resolve(eventBridgeForm(source), {
    scope: new Stack(),
    resolver: new WithoutReferences(),
  });
  const text = JSON.stringify(known, (field, value: unknown) =>
    Array.isArray(value) && field !== '$or' && /@unknown@|"(Ref|Fn::\w+)":/.test(JSON.stringify(value))
      ? [{ exists: true }]
      : value,
  );
  if (text.length > LIMITS.patternLength) {
    throw new Refusal('LimitExceeded', `pattern is over EventBridge's limit of ${LIMITS.patternLength} characters.`);
  }
  const { data, error } = patternSchema.safeParse(JSON.parse(text));
  if (data) return data;
  throw new Refusal('InvalidDag', `${error.issues[0]?.message}.`);
}
