// These stand in for the runtime's types until it has been built. `tsconfig.json` prefers the real ones.
export type Run = any;
export const Run: any;
export default function init(options: object): Promise<unknown>;
