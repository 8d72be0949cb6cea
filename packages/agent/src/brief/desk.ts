import type { Assignment, Charter, DocumentKey, Note } from "@tutti/shared/protocol";
import type { Persona } from "../roles/roles.ts";
import type { FileView } from "../tools/file-view.ts";
import type { Letter } from "./letter.ts";

export type Documents = <Document>(key: DocumentKey) => Document;

/** Who is being written to, and what it works with. */
export type Reader = { assignment: Assignment; persona: Persona; documents: Documents; files: FileView };
export type Desk = Reader & { letter: Letter; charter: Charter };
export type NoteOf<Kind> = Extract<Note, { kind: Kind }>;
