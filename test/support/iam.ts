import { runSimulation } from '@cloud-copilot/iam-simulate';
import type { Call, Engine } from '../../lib/local/engine.js';
import { type Permission, permissionsFor, policiesOf } from './permissions.js';

// The engine lets every call through. This notes what each caller would have needed on AWS, and asks a simulator.

export interface Use {
  /** The logical id of the caller's role or, for a rule, which has none, of the rule. */
  principal: string;
  action: string;
  resource: string;
  context?: Permission['context'];
}

type Deployed = Pick<Engine, 'resources' | 'account'>;

const verdicts = new Map<string, Promise<string>>();

/** `Allowed`, or what IAM would answer instead. Worlds share the answers. */
export function simulate(principal: string, { action, resource }, { identity = [], resourcePolicy, context = {} }) {
  const simulation = {
    request: {
      principal,
      action,
      resource: { resource, accountId: resource.split(':')[4] || (principal.split(':')[4] ?? '') },
      contextVariables: context,
    },
    identityPolicies: identity.map((policy, index) => ({ name: `${index}`, policy })),
    resourcePolicy,
    serviceControlPolicies: [],
    resourceControlPolicies: [],
  };
  const key = JSON.stringify(simulation);
  if (!verdicts.has(key)) {
    const answer = runSimulation(simulation, {});
    verdicts.set(
      key,
      answer.then((result) => (result.resultType === 'error' ? JSON.stringify(result.errors) : result.overallResult)),
    );
  }
  return verdicts.get(key);
}

/** A function's own policy, which is all that lets a rule invoke it. */
function functionPolicy(arn: string, { resources }: Deployed) {
  const Statement = resources
    .filter(({ type, properties }) => type === 'AWS::Lambda::Permission' && properties.FunctionName === arn)
    .map(({ properties: { Action, Principal, SourceArn } }) => ({
      Effect: 'Allow',
      Action,
      Principal: { Service: Principal },
      Resource: arn,
      Condition: { ArnLike: { 'aws:SourceArn': SourceArn } },
    }));
  return Statement.length > 0 ? { Version: '2012-10-17', Statement } : undefined;
}

/** A resource that only a deployment can name matches no call here, and the simulator takes only text. */
function withKnownResources(policy) {
  const Statement = policy.Statement.flatMap((statement) => {
    const Resource = [statement.Resource].flat().filter((resource) => typeof resource === 'string');
    return Resource.length > 0 ? [{ ...statement, Resource }] : [];
  });
  return Statement.length > 0 ? [{ ...policy, Statement }] : [];
}

export function verdictOn(use: Use, deployed: Deployed) {
  const { type, arn } = deployed.resources.find(({ logicalId }) => logicalId === use.principal);
  if (type === 'AWS::IAM::Role') {
    return simulate(arn, use, {
      identity: policiesOf(use.principal, deployed).flatMap(withKnownResources),
      context: use.context,
    });
  }
  const resourcePolicy = functionPolicy(use.resource, deployed);
  return simulate('events.amazonaws.com', use, { resourcePolicy, context: { 'aws:SourceArn': arn } });
}

/** Watches an engine for good: assigning `engine.intercept` afterwards adds to the watch and does not replace it. */
export function watchIam(engine: Engine) {
  /** By deployment, since a call is judged by the policies of its time. */
  const seen = new Map<Engine['resources'], Map<string, Use>>();

  function note(principal: string, action: string, exact: string, context?: Use['context']) {
    // No policy names one execution, so one stands for all of its machine's.
    const resource = exact.replace(/(:execution:[^:]+):.*/, '$1:any');
    const uses = seen.get(engine.resources) ?? new Map();
    seen.set(
      engine.resources,
      uses.set([principal, action, resource, ...Object.values(context ?? {})].join(' '), {
        principal,
        action,
        resource,
        context,
      }),
    );
  }

  function noteCall(call: Call) {
    const { kind, role, logicalId } = call.caller;
    // A client has the user's own rights, and the user's own state machine has a role that is not Relatch's.
    const principal = kind === 'rule' ? logicalId : role;
    if (principal === undefined) return;
    for (const { action, resource, context } of permissionsFor(call, engine))
      note(principal, action, resource, context);
  }

  /** The engine writes logs and dead letters itself, without a call. */
  function noteWrites() {
    const find = (field: string, value: unknown) => engine.resources.find((resource) => resource[field] === value);
    for (const name of Object.keys(engine.counters.invocations)) {
      const { Role, LoggingConfig } = find('name', name).properties;
      const stream = find('name', LoggingConfig.LogGroup).arn.replace(/\*$/, 'log-stream:any');
      for (const action of ['logs:CreateLogStream', 'logs:PutLogEvents'])
        note(find('arn', Role).logicalId, action, stream);
    }
    for (const { source, queueArn } of engine.deadLetters) {
      const role = find('arn', find('name', source)?.properties.Target?.RoleArn);
      if (role) note(role.logicalId, 'sqs:SendMessage', queueArn);
    }
  }

  let intercept = engine.intercept;
  engine.intercept = (call, forward) => {
    noteCall(call);
    return intercept ? intercept(call, forward) : forward();
  };
  Object.defineProperty(engine, 'intercept', {
    get: () => intercept,
    set(next) {
      intercept = next;
    },
  });

  return {
    uses(): Use[] {
      noteWrites();
      return [...seen.values()].flatMap((uses) => [...uses.values()]);
    },
    /** What AWS would have refused since this was last called. */
    async takeDenials(): Promise<string[]> {
      noteWrites();
      const denials = [];
      for (const [resources, uses] of seen) {
        for (const [text, use] of uses) {
          const verdict = await verdictOn(use, { resources, account: engine.account });
          if (verdict !== 'Allowed') denials.push(`${text}: ${verdict}`);
        }
      }
      seen.clear();
      return denials;
    },
  };
}
