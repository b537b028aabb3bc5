import { type AlertRecord, alertSchema } from '../model/format/records.js';
import { type Change, put } from './changes.js';
import type { Table } from './table.js';

// An alert is stored by the write that closes its run, and removed once it has been published.

const PARTITION = 'alerts';
const keyOf = ({ id }: AlertRecord) => ({ pk: PARTITION, sk: id });

export function putAlert(alert: AlertRecord): Change {
  return put(keyOf(alert), alert, undefined);
}

export function removeAlert(alert: AlertRecord): Change {
  return { kind: 'remove', key: keyOf(alert) };
}

export function listAlerts(table: Table): Promise<AlertRecord[]> {
  return table.list(alertSchema, PARTITION, { limit: 200 });
}
