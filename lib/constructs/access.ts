import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { dagMachineName } from '../model/format/api.js';
import { machineName } from '../model/format/payloads.js';
import { RUNS_INDEX } from '../store/indexes.js';
import { executionsArn, machineArn } from './arns.js';

// The rights of people: what the command line and the web page need, and an operator's buttons in the AWS console.

/** Resources by action. */
type Rights = Record<string, string[]>;

const ownMachines = (name: string) => [dagMachineName(name, '*'), machineName(name, 'backfill')];

/** `functions` are those that the holder may invoke. */
export function readerRights(name: string, table: ITable, functions: IFunction[]): Rights {
  return {
    'lambda:InvokeFunction': functions.map(({ functionArn }) => functionArn),
    'dynamodb:GetItem': [table.tableArn],
    'dynamodb:Query': [table.tableArn, `${table.tableArn}/index/${RUNS_INDEX}`],
    'states:DescribeExecution': ownMachines(name).map((machine) => executionsArn(table, machine)),
  };
}

export function operatorRights(name: string, table: ITable, functions: IFunction[]): Rights {
  const executions = ownMachines(name).map((machine) => executionsArn(table, machine));
  return {
    ...readerRights(name, table, functions),
    'states:StartExecution': ownMachines(name).map((machine) => machineArn(table, machine)),
    'states:StopExecution': executions,
    'states:RedriveExecution': executions,
  };
}

/** The hosted page starts runs as an operator's command line does. It stops and redrives no execution itself. */
export function pageRights(name: string, table: ITable, functions: IFunction[]): Rights {
  return {
    ...readerRights(name, table, functions),
    'states:StartExecution': [machineArn(table, dagMachineName(name, '*'))],
  };
}

export function grantRights(grantee: IGrantable, rights: Rights): Grant {
  return Object.entries(rights)
    .map(([action, resourceArns]) => Grant.addToPrincipal({ grantee, actions: [action], resourceArns }))
    .reduce((all, grant) => all.combine(grant));
}
