import { randomBytes } from "node:crypto";

export const oneOffStackName = (): string => `once-${randomBytes(6).toString("hex")}`;
export const isOneOff = (stack: string): boolean => /^once-[0-9a-f]{12}$/.test(stack);
