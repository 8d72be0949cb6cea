import { packed, unpacked } from "./compression.ts";
import type { Ledger } from "./ledger.ts";

/**
 * A finished run is kept as parcels: compressed lines of JSON. Parcel 0 is the head. It starts with the `Contents`, and
 * holds what else fits, the smallest documents first. So showing a run seldom needs another, and a small run has none.
 */
const HEAD_CHARS = 64 * 1024;
const PARCEL_CHARS = 256 * 1024;
export const EVENTS_PER_PAGE = 1000;

export type Section = `document:${string}` | `journal:${string}` | `events:${number}`;
type Place = [parcel: number, firstLine: number, lines: number];
type Summary = { pieces: Record<string, string>; ledger: Ledger; events: number };
type Contents = Summary & { places: Partial<Record<Section, Place>> };

export class ArchiveWriter {
  private readonly places: Contents["places"] = {};
  private readonly parcels: Buffer[] = [];
  private readonly head: string[] = [];
  private headChars = 0;
  private lines: string[] = [];
  private chars = 0;

  /** Documents share no later parcel with journals, which only a recording or a continuation reads. */
  async addDocuments(documents: Record<string, string>): Promise<void> {
    for (const [key, json] of Object.entries(documents).sort(([, a], [, b]) => a.length - b.length))
      await this.add(`document:${key}`, [json]);
    await this.seal();
  }

  /** Small sections share a parcel, since they repeat each other. A large one has its own. */
  async add(section: Section, lines: string[]): Promise<void> {
    if (lines.length === 0) return;
    const chars = lines.reduce((sum, line) => sum + line.length, 0);
    if (this.headChars + chars <= HEAD_CHARS) {
      this.places[section] = [0, this.head.length + 1, lines.length];
      this.head.push(...lines);
      this.headChars += chars;
      return;
    }
    if (this.chars + chars > PARCEL_CHARS) await this.seal();
    this.places[section] = [this.parcels.length + 1, this.lines.length, lines.length];
    for (const line of lines) this.lines.push(line);
    this.chars += chars;
  }

  /** All the parcels, the head first. */
  async finish(summary: Summary): Promise<Buffer[]> {
    await this.seal();
    const contents: Contents = { ...summary, places: this.places };
    return [await packed(bytesOf([JSON.stringify(contents), ...this.head])), ...this.parcels];
  }

  private async seal(): Promise<void> {
    if (this.lines.length > 0) this.parcels.push(await packed(bytesOf(this.lines)));
    this.lines = [];
    this.chars = 0;
  }
}

const bytesOf = (lines: string[]): Buffer => Buffer.from(lines.join("\n"));

export const linesOf = async (parcel: Buffer): Promise<string[]> => (await unpacked(parcel)).toString().split("\n");

export class Archive {
  readonly contents: Contents;
  readonly head: string[];
  private readonly parcel: (number: number) => Promise<string[]>;

  constructor(head: string[], parcel: (number: number) => Promise<string[]>) {
    this.contents = JSON.parse(head[0] ?? "");
    this.head = head;
    this.parcel = parcel;
  }

  async read(section: Section): Promise<string[]> {
    const place = this.contents.places[section];
    if (!place) return [];
    const [parcel, first, count] = place;
    return (parcel === 0 ? this.head : await this.parcel(parcel)).slice(first, first + count);
  }

  async events(after: number, limit: number): Promise<string[]> {
    const end = Math.min(after + limit, this.contents.events);
    const firstPage = Math.floor(after / EVENTS_PER_PAGE);
    const pages: Promise<string[]>[] = [];
    for (let page = firstPage; page * EVENTS_PER_PAGE < end; page++) pages.push(this.read(`events:${page}`));
    const skipped = firstPage * EVENTS_PER_PAGE;
    return (await Promise.all(pages)).flat().slice(after - skipped, end - skipped);
  }
}
