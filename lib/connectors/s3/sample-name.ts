import type { IBucket } from 'aws-cdk-lib/aws-s3';

/** The bucket's name where nothing is deployed: its construct's id, as S3 would take it. */
export function sampleName({ node }: IBucket): string {
  return node.id
    .toLowerCase()
    .replaceAll(/[^a-z0-9]/g, '')
    .slice(0, 40)
    .padEnd(3, '0');
}
