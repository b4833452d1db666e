import { seed } from './src/main.js';

export default (project) => project.provide('seed', seed());
