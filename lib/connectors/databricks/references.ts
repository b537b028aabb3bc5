const FORMS = [
  String.raw`\s*(?:job|workspace|backfill|input)\.[\w.\x60 -]+\s*`,
  String.raw`\s*task\.(?:name|run_id|execution_count|notebook_path)\s*`,
  String.raw`\s*secrets/[^/\s]+/[^/\s]+\s*`,
  String.raw`\s*(?:input|job_id|parent_run_id|start_date|start_time|task_key|task_retry_count)\s*`,
  // With spaces around it, this is how Airflow's is written.
  'run_id',
];

/** Databricks' dynamic value references and secret paths. Its `{{tasks.…}}` is left out, because that is Relatch's. */
export const REFERENCES = new RegExp(`^(?:${FORMS.join('|')})$`);
