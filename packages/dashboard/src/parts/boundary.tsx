import { Component, type ReactNode } from "react";
import { Failure } from "./states.tsx";

type Props = { resetBy: string; children: ReactNode };
type State = { error?: Error; at: string };

/** Keeps a fault in one view, or a chunk that could not be loaded, from blanking the page. */
export class Boundary extends Component<Props, State> {
  override state: State = { at: this.props.resetBy };

  static getDerivedStateFromError(error: Error): Partial<State> {
    return { error };
  }

  static getDerivedStateFromProps({ resetBy }: Props, { at }: State): State | null {
    return resetBy === at ? null : { error: undefined, at: resetBy };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
