/** Why a page or a search could not be had, in words for a model. It never repeats what a server sent. */
export class WebError extends Error {}
