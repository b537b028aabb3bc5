import { itemId } from '../../model/dag/ids.js';
import type { RunRequest } from '../../model/format/inputs.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { RenderDocument } from '../../operations/queries/render.js';
import type { Session } from '../session.js';
import { indented } from '../text.js';
import { noteRepeatedTime } from './runs.js';

export async function render(session: Session, dag: string, request: RunRequest): Promise<void> {
  const document = await session.reading(async ({ client }) => {
    await noteRepeatedTime(session, client, dag, request.date);
    return client.call('render', { dag, ...request });
  });
  session.output.result(document, renderedText(document));
}

function renderedText({ dag, logicalDate, tasks }: RenderDocument): string {
  const sections = Object.entries(tasks).map(([id, { options, when, forEach, items }]) => {
    const each = typeof forEach === 'object' ? `of ${forEach.count} items` : forEach && `of ${forEach}`;
    const title = [id, each && `for each ${each}`, when && `when ${when}`].filter(Boolean).join(', ');
    const ofItems = items?.map((item, index) => indented([itemId(id, index), ...optionLines(item)].join('\n'), 2));
    return [title, ...(ofItems ?? optionLines(options))].join('\n');
  });
  return [`${dag} ${logicalDate}`, ...sections].join('\n\n');
}

function optionLines(options: JsonObject): string[] {
  return Object.entries(options).map(([name, value]) => indented(optionText(name, value), 2));
}

/** Text is shown without quotes or escapes, so that SQL can be pasted into a worksheet. */
function optionText(name: string, value: Json): string {
  if (typeof value !== 'string') return `${name}: ${JSON.stringify(value, null, 2)}`;
  return value.includes('\n') ? `${name}:\n${indented(value.trimEnd(), 2)}` : `${name}: ${value}`;
}
