import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import validator from 'asl-validator';

const SUBSTITUTIONS = {
  RunChild: 'arn:aws:states:::states:startExecution.sync:2',
  InvokeAndWait: 'arn:aws:states:::lambda:invoke.waitForTaskToken',
  JobFunction: 'arn:aws:lambda:us-east-1:123456789012:function:job',
  ControlFunction: 'arn:aws:lambda:us-east-1:123456789012:function:control',
  JobMachine: 'arn:aws:states:us-east-1:123456789012:stateMachine:job',
};

/** A state machine's definition as CloudFormation would complete it. */
export function definitionOf({ Properties: { DefinitionS3Location, DefinitionSubstitutions } }, assemblyDir: string) {
  const written = readFileSync(join(assemblyDir, `asset.${DefinitionS3Location.Key}`), 'utf8');
  const filled = written.replace(/\$\{(\w+)\}/g, (_, name) => {
    if (name in DefinitionSubstitutions) return SUBSTITUTIONS[name];
    throw new Error(`Nothing is substituted for ${name}.`);
  });
  return JSON.parse(filled);
}

/** Every state with its name, those in branches included. */
export function statesOf({ States }) {
  return Object.entries(States).flatMap(([name, state]) => [
    { name, ...state },
    ...(state.Branches ?? []).flatMap(statesOf),
  ]);
}

export const aslErrors = (definition) => validator(definition, { checkArn: true, checkPaths: true }).errors;
