import type { Stack } from 'aws-cdk-lib';
import { Cluster, ContainerImage, FargateTaskDefinition } from 'aws-cdk-lib/aws-ecs';
import { CfnJob } from 'aws-cdk-lib/aws-glue';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { ecsTask, glueJob, lambdaInvoke } from '../../lib/index.js';

/** Each makes a task with a resource of its own, given as a construct. */
export const AWS_TASKS = {
  ecs(stack: Stack, id: string) {
    const cluster = stack.node.tryFindChild('Cluster') ?? new Cluster(stack, 'Cluster');
    const taskDefinition = new FargateTaskDefinition(stack, id);
    taskDefinition.addContainer('dbt', { image: ContainerImage.fromRegistry('example.com/dbt') });
    taskDefinition.obtainExecutionRole();
    return ecsTask({ cluster, taskDefinition });
  },
  glue: (stack: Stack, id: string) =>
    glueJob({
      name: new CfnJob(stack, id, { role: 'glue', command: { name: 'glueetl', scriptLocation: 's3://b/clean.py' } }),
    }),
  lambda(stack: Stack, id: string) {
    const code = Code.fromInline('def handler(event, context): pass');
    return lambdaInvoke({
      function: new LambdaFunction(stack, id, { code, runtime: Runtime.PYTHON_3_13, handler: 'index.handler' }),
    });
  },
};
