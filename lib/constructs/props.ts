import type { IDomainName } from 'aws-cdk-lib/aws-apigatewayv2';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Dag } from '../model/dag/manifest.js';
import type { Destination } from '../model/format/alerts.js';

/** An entry of a list is an address, `@domain` or `group:NAME`. At least one list must have one. */
export interface WebProps {
  /** The address of your OpenID Connect provider, such as `https://accounts.google.com`. */
  issuer: string;
  /**
   * The name of the credentials that hold the `clientId` and `clientSecret` which the provider gave you.
   * @default 'web'
   */
  credentials?: string;
  /**
   * Who may look at everything, logs and outputs included, and change nothing.
   * @default nobody
   */
  viewers?: readonly string[];
  /**
   * Who may also act.
   * @default nobody
   */
  operators?: readonly string[];
  /**
   * Your own domain for the page, which is then served nowhere else. Its DNS record is yours to make.
   * @default an address that API Gateway chooses
   */
  domain?: IDomainName;
}

export interface RelatchProps {
  /** The dags to deploy. */
  dags: readonly Dag[];
  /**
   * Starts the names of the state machines, functions and secrets. Unique in an account and region.
   * @default 'relatch'
   */
  name?: string;
  /**
   * Existing secrets, by the name that tasks use: each a secret, or its name or ARN. A secret object's
   * encryption key is granted too; for any other key, call `key.grantDecrypt(relatch)`.
   * @default the secret `<name>/credentials/<NAME>`
   */
  credentials?: Record<string, ISecret | string>;
  /**
   * Values for `{{ vars.NAME }}`, which may be known only at deployment. They are not secret.
   * @default none
   */
  vars?: Record<string, string>;
  /**
   * The size of each pool: how many jobs the tasks that name it may have at once, across all dags and backfills.
   * @default `{ code: 4 }`, the pool of the `runCode` and `lambdaInvoke` tasks that name no other
   */
  pools?: Record<string, number>;
  /**
   * The files whose default exports are your own connectors.
   * @default none
   */
  connectors?: readonly (string | URL)[];
  /** The Lambda function that runs all `runCode` tasks. Grant it rights through the construct's `code`. */
  code?: {
    /** @default 1024 */
    memoryMb?: number;
    /**
     * Variables for the code. They are not secret.
     * @default none
     */
    environment?: Record<string, string>;
  };
  /**
   * Gets every alert, and the alarms.
   * @default a new topic
   */
  alertTopic?: ITopic;
  /**
   * Where alerts go besides the topic, such as `[slack(), pagerDuty()]`. A dag may name its own.
   * @default nowhere
   */
  notify?: readonly Destination[];
  /**
   * Hold the schedule of each new dag until `resume`.
   * @default only that of a `catchup` dag with past ticks
   */
  startPaused?: boolean;
  /**
   * Adds one public function URL at which vendors tell of a job's end, so that it is noticed at once and with fewer polls.
   * `relatch webhooks` prints the addresses.
   * @default false
   */
  webhooks?: boolean;
  /**
   * Hosts the web page behind a sign-in, and has alerts link to it.
   * @default it is served only by `relatch ui`
   */
  web?: WebProps;
  /**
   * The network from which vendors are called, and in which your own code runs. It must also reach AWS's services.
   * @default no VPC for functions, and for Fargate tasks one with public subnets that Relatch makes
   */
  vpc?: IVpc;
  /**
   * The subnets to use in `vpc`.
   * @default its private subnets
   */
  vpcSubnets?: SubnetSelection;
  /**
   * The security groups to use in `vpc`.
   * @default a new one that allows all outbound traffic
   */
  securityGroups?: ISecurityGroup[];
  /**
   * Tell Lambda that one run starting the next is no runaway loop. Give false in a region whose Lambda lacks the
   * `RecursiveLoop` setting, where the deployment would fail.
   * @default true
   */
  setRecursiveLoop?: boolean;
}
