// In the bundle, this name is the reader's program itself. Tests load the source, and a thread cannot run TypeScript.
import "../../../../dist/page-reader.js";
