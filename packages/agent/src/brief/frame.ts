export const DATA_START = "<tutti-data>\n";
export const DATA_END = "\n</tutti-data>";

/** Keeps text from closing its own frame. */
export const defused = (text: string): string => text.replace(/<(?=\s{0,9}\/?\s{0,9}tutti-(data|role))/gi, "<\\");

export const framed = (text: string): string => `${DATA_START}${defused(text)}${DATA_END}`;
