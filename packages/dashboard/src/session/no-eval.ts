import { z } from "zod";

// Zod would probe for `eval` as the contract's schemas are made, which the Content-Security-Policy forbids.
z.config({ jitless: true });
