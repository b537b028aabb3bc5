import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { SAMPLE_BUCKET_MARK, SAMPLES_MARK } from '../../model/dag/grants.js';
import { describeIssues } from '../../model/parsing.js';
import { TemplateError } from '../errors.js';

const values = z.record(z.string(), z.unknown());

const manifestSchema = z.object({
  artifacts: z
    .record(
      z.string(),
      z.object({
        type: z.string(),
        displayName: z.string().optional(),
        environment: z.string().optional(),
        properties: z
          .object({ templateFile: z.string(), stackName: z.string(), directoryName: z.string(), file: z.string() })
          .partial()
          .default({}),
      }),
    )
    .default({}),
});

const assetsSchema = z.object({
  files: z
    .record(
      z.string(),
      z.object({
        source: z.object({ path: z.string().optional() }),
        destinations: z.record(z.string(), z.object({ objectKey: z.string() })),
      }),
    )
    .default({}),
});

const resourceSchema = z.object({
  Type: z.string(),
  Properties: values.default({}),
  Metadata: z
    .object({
      'relatch:name': z.string(),
      [SAMPLE_BUCKET_MARK]: z.string(),
      [SAMPLES_MARK]: z.record(z.string(), z.string()),
    })
    .partial()
    .default({}),
  Condition: z.string().optional(),
});

const templateSchema = z.object({
  Resources: z.record(z.string(), resourceSchema).default({}),
  Parameters: z.record(z.string(), z.object({ Type: z.string(), Default: z.unknown().optional() })).default({}),
  Outputs: z
    .record(z.string(), z.object({ Value: z.unknown(), Export: z.object({ Name: z.unknown() }).optional() }))
    .default({}),
});

export type Resource = z.infer<typeof resourceSchema>;

export interface Stack extends z.infer<typeof templateSchema> {
  /** Its name in CloudFormation, which a stack of another account or region may share. */
  name: string;
  /** Its path in the app, such as `Prod/Pipelines`. */
  path: string;
  /** The assembly of its stage, or of the app. */
  stageDir: string;
  account: string | undefined;
  region: string | undefined;
  /** Local files and folders, by the S3 key that the template knows them under. */
  assets: Map<string, string>;
}

export function parseOrReject<T>(schema: z.ZodType<T>, value: unknown, subject: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new TemplateError(`The local engine cannot run ${subject}: ${describeIssues(parsed.error)}`);
}

function read<T>(schema: z.ZodType<T>, file: string): T {
  if (!existsSync(file)) throw new TemplateError(`${file} does not exist. Synthesize the app first.`);
  return parseOrReject(schema, JSON.parse(readFileSync(file, 'utf8')), file);
}

/** Every stack of a `cdk.out` folder, those in stages included. */
export function readStacks(dir: string): Stack[] {
  const stacks: Stack[] = [];
  const assets = new Map<string, string>();
  const { artifacts } = read(manifestSchema, join(dir, 'manifest.json'));
  for (const [id, { type, displayName, environment, properties }] of Object.entries(artifacts)) {
    if (type === 'cdk:cloud-assembly' && properties.directoryName) {
      stacks.push(...readStacks(join(dir, properties.directoryName)));
    } else if (type === 'cdk:asset-manifest' && properties.file) {
      for (const { source, destinations } of Object.values(read(assetsSchema, join(dir, properties.file)).files)) {
        for (const { objectKey } of Object.values(destinations)) {
          if (source.path) assets.set(objectKey, resolve(dir, source.path));
        }
      }
    } else if (type === 'aws:cloudformation:stack' && properties.templateFile) {
      const [account, region] = (environment ?? '')
        .split('/')
        .slice(2)
        .map((part) => (part.startsWith('unknown-') ? undefined : part));
      const template = read(templateSchema, join(dir, properties.templateFile));
      const [name, path] = [properties.stackName ?? id, displayName ?? id];
      stacks.push({ ...template, name, path, stageDir: dir, account, region, assets });
    }
  }
  return stacks;
}
