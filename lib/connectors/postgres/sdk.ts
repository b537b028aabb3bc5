export { default as rds } from 'aws-ssl-profiles';
export { Client, Query } from 'pg';
