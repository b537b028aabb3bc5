import { App, Stack } from 'aws-cdk-lib';
import { Relatch } from '../../lib/index.js';
import { mostDags } from './most-dags.js';

new Relatch(new Stack(new App(), 'Most'), 'Relatch', { name: 'most', dags: mostDags() });
