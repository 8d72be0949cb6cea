/** There is no sandbox, the disk failed, or `setup` failed. The message has the cause and the way to fix it. */
export class CannotRun extends Error {
  override readonly name = "CannotRun";
}
