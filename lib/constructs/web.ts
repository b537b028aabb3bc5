import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnOutput, Duration, RemovalPolicy, Token } from 'aws-cdk-lib';
import { HttpApi, HttpStage, type IDomainName } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import { Code, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Construct } from 'constructs';
import * as z from 'zod';
import { builtFile } from '../built-files.js';
import { own } from '../model/json.js';
import { PAGE_VARIABLE } from '../model/page-links.js';
import { parseOrRefuse, strictKeys } from '../model/parsing.js';
import { entrySchema } from '../web/hosted/people.js';
import {
  CALLBACK_PATH,
  COOKIE_KEY_VARIABLE,
  ISSUER_VARIABLE,
  issuerSchema,
  PAGE_FOLDER,
  WEB_SETTINGS_FILE,
} from '../web/hosted/settings.js';
import { grantRights, pageRights } from './access.js';
import { handlerFolder } from './code.js';
import { allowNamedCredentials, defaultSecret, type GivenCredentials } from './credentials.js';
import { acknowledge } from './findings.js';
import type { Functions } from './functions.js';
import type { WebProps } from './props.js';

const entries = z
  .array(
    z
      .string('give text')
      .refine((entry) => !Token.isUnresolved(entry), 'give text that is known before deployment')
      .pipe(entrySchema),
    'give a list',
  )
  .default([]);

const optionsSchema = strictKeys({
  issuer: z.string("give the provider's address"),
  credentials: z
    .string()
    .trim()
    .regex(/^\w[\w-]*$/, 'give a secret\'s name among the credentials, such as "web"')
    .default('web'),
  viewers: entries,
  operators: entries,
  domain: z
    .custom<IDomainName>(
      (given) => typeof Object(given).regionalDomainName === 'string',
      'give a DomainName of aws-apigatewayv2',
    )
    .optional(),
}).refine(
  ({ viewers, operators }) => viewers.length + operators.length > 0,
  'nobody could sign in; name somebody in viewers or operators',
);

type WebSettings = z.output<typeof optionsSchema>;

export function checkedWeb(web: WebProps): WebSettings {
  const settings = parseOrRefuse(optionsSchema, web, 'InvalidDag', 'Relatch: web');
  // A user pool's address is known only at deployment, so the function checks it too.
  if (!Token.isUnresolved(settings.issuer))
    parseOrRefuse(issuerSchema, settings.issuer, 'InvalidDag', 'Relatch: web: issuer');
  return settings;
}

export interface HostedPageProps {
  name: string;
  web: WebSettings;
  table: ITable;
  functions: Functions;
  /** The functions that an operator may invoke. They include all that raise alerts. */
  invoked: LambdaFunction[];
  credentials: GivenCredentials;
}

/** Anybody can reach the address, and must not use up the Lambda concurrency that runs need. An open page makes two calls a second. */
const THROTTLE = { rateLimit: 100, burstLimit: 200 };

/** The web page behind a sign-in: an HTTP API and one function. */
export class HostedPage extends Construct {
  constructor(scope: Construct, id: string, props: HostedPageProps) {
    super(scope, id);
    const { name, web, functions } = props;
    const { page, role } = functions.addPage({ code: this.code(props), timeout: Duration.seconds(29) });

    const { domain } = web;
    const httpApi = new HttpApi(this, 'Api', {
      apiName: `${name}-web`,
      createDefaultStage: false,
      disableExecuteApiEndpoint: domain && true,
      defaultIntegration: new HttpLambdaIntegration('Page', page),
    });
    const domainMapping = domain && { domainName: domain };
    const stage = new HttpStage(this, 'Stage', { httpApi, autoDeploy: true, throttle: THROTTLE, domainMapping });
    const url = domain ? stage.domainUrl : stage.url;
    for (const each of [page, ...props.invoked]) each.addEnvironment(PAGE_VARIABLE, url);
    const variables = { [ISSUER_VARIABLE]: web.issuer, ...this.allow(role, props) };
    for (const [variable, value] of Object.entries(variables)) page.addEnvironment(variable, value);

    new CfnOutput(this, 'Address', { value: url, description: "The address of Relatch's web page" });
    new CfnOutput(this, 'RedirectAddress', {
      value: url + CALLBACK_PATH.slice(1),
      description: 'The redirect address to register with the OpenID Connect provider',
    });
    acknowledge(httpApi, 'APIG4', 'The function signs people in, and checks the sign-in and the right at every call.');
    acknowledge(stage, 'APIG1', 'The function logs each sign-in, and the table has who did each action.');
  }

  private code({ name, web: { credentials, viewers, operators } }: HostedPageProps): Code {
    const folder = handlerFolder(this, 'web');
    cpSync(builtFile('web'), join(folder, PAGE_FOLDER), { recursive: true });
    writeFileSync(join(folder, WEB_SETTINGS_FILE), JSON.stringify({ name, credentials, viewers, operators }));
    return Code.fromAsset(folder);
  }

  /** Gives the function its rights, and the variables that say where its secrets are. */
  private allow(role: Role, { name, web, table, invoked, credentials }: HostedPageProps): Record<string, string> {
    grantRights(role, pageRights(name, table, invoked));
    const key = new Secret(this, 'CookieKey', {
      description: "The key that signs the cookies of Relatch's web page. A new value signs everybody out.",
      generateSecretString: { passwordLength: 64, excludePunctuation: true },
      removalPolicy: RemovalPolicy.DESTROY,
    });
    role.addToPolicy(new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources: [key.secretArn] }));
    acknowledge(role, 'IAM5', "This Relatch's own dag machines and their executions.");
    acknowledge(key, 'SMG4', 'Only this function reads it, and a cookie lasts eight hours.');
    const secret = own(credentials, web.credentials) ?? defaultSecret(name, web.credentials);
    return { [COOKIE_KEY_VARIABLE]: key.secretArn, ...allowNamedCredentials(role, { [web.credentials]: secret }) };
  }
}
