import type { SqlDialect, TemplateRules } from '../model/template/dialect.js';
import { snowflakeDialect } from './snowflake/dialect/places.js';

/** The part of a connector's definition that says how its options are templated. */
export interface Templated {
  /**
   * The options that hold SQL, where templates become literals.
   * @default none
   */
  sqlFields?: readonly string[];
  /**
   * How the vendor reads that SQL.
   * @default Snowflake's
   */
  sqlDialect?: SqlDialect;
  /**
   * The options that hold command lines, such as `steps` or `request.steps`. A value in one is quoted as for a POSIX
   * shell, so that it stays within one argument.
   * @default none
   */
  commandFields?: readonly string[];
  /**
   * The options that hold a shell script, where only dates and ids may be written.
   * @default none
   */
  scriptFields?: readonly string[];
  /**
   * For a vendor that reads markup in its options: what keeps a template's value from being read as such.
   * @default values are written as they are
   */
  escapeValue?(text: string): string;
  /**
   * How large the options may be with their templates filled in. The request must still fit the usual limit.
   * @default 100 KiB
   */
  filledBytes?: number;
  /**
   * Matches what stands between the braces of the vendor's own `{{…}}` references, which are sent unchanged.
   * One of Relatch's names is filled in even if it matches.
   * @default none
   */
  references?: RegExp;
}

export function templateRules(connector: Templated): TemplateRules {
  const { sqlFields, sqlDialect = snowflakeDialect, commandFields, scriptFields, filledBytes, references } = connector;
  const sql = sqlFields && { fields: sqlFields, dialect: sqlDialect };
  return {
    sql,
    commands: commandFields,
    scripts: scriptFields,
    filledBytes,
    references,
    escapeValue: connector.escapeValue,
  };
}
