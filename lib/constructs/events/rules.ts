import { Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { sampleName } from '../../connectors/s3/sample-name.js';
import { SAMPLE_BUCKET_MARK } from '../../model/dag/grants.js';
import type { Manifest } from '../../model/dag/manifest.js';
import { within } from '../../model/errors.js';
import type { StartSource } from '../../model/events/sources.js';
import { WHOLE_EVENT } from '../../model/format/events.js';
import type { Functions } from '../functions.js';
import type { Machines } from '../machines.js';
import { checkBucketIsHere, enableEvents } from './buckets.js';
import { bucketNameOf, rulePatternOf } from './patterns.js';
import { s3OptionsOf } from './start-on.js';

interface EventRulesProps {
  manifest: Manifest;
  functions: Functions;
  machines: Machines;
  deadLetters: IQueue;
}

/** A rule for each `startOn` entry, and the function that gives their events runs. */
export class EventRules extends Construct {
  readonly function: LambdaFunction;

  constructor(scope: Construct, id: string, { manifest, functions, machines, deadLetters }: EventRulesProps) {
    super(scope, id);
    const stack = Stack.of(this);
    this.function = functions.addEventTaker(deadLetters);
    // One permission for all the rules, because a function's policy holds only about fifty.
    const sourceArn = stack.formatArn({ service: 'events', resource: 'rule', resourceName: `${manifest.name}-on-*` });
    const principal = new ServicePrincipal('events.amazonaws.com');
    this.function.addPermission('Rules', { principal, sourceArn, scope: this });
    const conditions = { ArnLike: { 'aws:SourceArn': sourceArn } };
    const sending = {
      principals: [principal],
      actions: ['sqs:SendMessage'],
      resources: [deadLetters.queueArn],
      conditions,
    };
    deadLetters.addToResourcePolicy(new PolicyStatement(sending));

    for (const { id: dag, startOn = [] } of manifest.dags) {
      for (const source of new Map(startOn.map((each) => [each.id, each])).values()) {
        const inputTemplate = `{"op":"deliver","dag":"${dag}","source":"${source.id}","event":${WHOLE_EVENT}}`;
        const target = {
          id: 'Relatch',
          arn: this.function.functionArn,
          deadLetterConfig: { arn: deadLetters.queueArn },
        };
        const rule = new CfnRule(this, `On${source.id}`, {
          name: `${manifest.name}-on-${source.id}`,
          description: `Starts the dag ${dag}`,
          eventPattern: rulePatternOf(stack, source),
          targets: [{ ...target, inputTransformer: { inputTemplate } }],
        });
        // An event that came before these could not be delivered, or not be started.
        rule.node.addDependency(this.node.findChild('Rules'), this.function, machines.dags.get(dag) ?? machines);
        if (source.kind === 's3') within(`Dag "${dag}", startOn`, () => watchBucket(rule, source, functions));
      }
    }
  }
}

function watchBucket(rule: CfnRule, source: StartSource, { controlRole }: Functions): void {
  const { stack } = rule;
  const options = s3OptionsOf(source);
  const [{ bucket }, name] = [options, bucketNameOf(options)];
  if (typeof bucket !== 'string') {
    checkBucketIsHere(stack, bucket);
    rule.addMetadata(SAMPLE_BUCKET_MARK, sampleName(bucket));
  }
  if (options.enableEvents !== false) enableEvents(stack, typeof bucket === 'string' ? name : bucket);
  const resources = [`arn:${stack.partition}:s3:::${name}`];
  controlRole.addToPolicy(new PolicyStatement({ actions: ['s3:ListBucket'], resources }));
}
