export const TOOLS = {};
