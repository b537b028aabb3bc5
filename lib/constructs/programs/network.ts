import { Fn } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { Construct } from 'constructs';
import { acknowledge } from '../findings.js';

export interface Network {
  subnets: string[];
  securityGroups: string[];
  isPublic: boolean;
}

/**
 * A network that costs nothing while idle: public subnets and no NAT gateway. Its security group lets nothing in.
 * The CDK's own `Vpc` would look up the account's zones at synthesis, and add a function to tidy its default group.
 */
export function ownNetwork(parent: Construct): Network {
  const scope = new Construct(parent, 'Network');
  const vpc = new ec2.CfnVPC(scope, 'Vpc', {
    cidrBlock: '10.0.0.0/16',
    enableDnsSupport: true,
    enableDnsHostnames: true,
  });
  const vpcId = vpc.ref;
  const gateway = new ec2.CfnInternetGateway(scope, 'Gateway');
  const attachment = new ec2.CfnVPCGatewayAttachment(scope, 'Attachment', { vpcId, internetGatewayId: gateway.ref });
  const routeTableId = new ec2.CfnRouteTable(scope, 'Routes', { vpcId }).ref;
  const out = { routeTableId, destinationCidrBlock: '0.0.0.0/0', gatewayId: gateway.ref };
  new ec2.CfnRoute(scope, 'Out', out).node.addDependency(attachment);
  const subnets = [0, 1].map((zone) => {
    const place = { vpcId, cidrBlock: `10.0.${zone * 128}.0/17`, availabilityZone: Fn.select(zone, Fn.getAzs()) };
    const subnetId = new ec2.CfnSubnet(scope, `Subnet${zone}`, place).ref;
    new ec2.CfnSubnetRouteTableAssociation(scope, `Routes${zone}`, { subnetId, routeTableId });
    return subnetId;
  });
  const group = new ec2.CfnSecurityGroup(scope, 'Group', {
    vpcId,
    groupDescription: 'Tasks of Relatch. Nothing comes in.',
  });
  acknowledge(vpc, 'VPC7', 'Nothing listens in this network. Give `vpc` for one that has flow logs.');
  return { subnets, securityGroups: [group.attrGroupId], isPublic: true };
}

/** The user's network, as the job function has it. */
export function givenNetwork(
  vpc: ec2.IVpc,
  selection: ec2.SubnetSelection | undefined,
  groups: ec2.ISecurityGroup[],
): Network {
  const { subnetIds, hasPublic } = vpc.selectSubnets(selection);
  // RunTask takes no more.
  return {
    subnets: subnetIds.slice(0, 16),
    securityGroups: groups.map((group) => group.securityGroupId),
    isPublic: hasPublic,
  };
}
