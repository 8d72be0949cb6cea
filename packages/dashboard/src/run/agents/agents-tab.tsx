import { agentKey, type Member } from "@tutti/client";
import { Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { SearchBox } from "../../parts/search-box.tsx";
import { Empty } from "../../parts/states.tsx";
import { VirtualList } from "../../parts/virtual-list.tsx";
import { linkToMember, type Scene } from "../place.ts";
import { MemberName } from "./member-name.tsx";
import { MemberPage } from "./member-page.tsx";

const ROW_HEIGHT = 34;

export function AgentsTab(scene: Scene): ReactNode {
  const { team } = scene.story;
  const [params] = useSearchParams();
  const [typed, setTyped] = useState("");
  const all = team.outline();
  const wanted = typed.trim().toLowerCase();
  const rows = all.filter(({ member }) => `${member.name} ${member.role}`.toLowerCase().includes(wanted));

  const agent = params.get("agent") ?? undefined;
  const chosen: Member | undefined = agent
    ? (all.find(({ member }) => member.agents.includes(agent))?.member ?? ofEarlierRun(agent))
    : (team.members.get(params.get("member") ?? agentKey("lead")) ?? all[0]?.member);
  if (!chosen) return <Empty title="No agent has started" icon={Users} />;
  return (
    <div className="agents">
      <div className="roster">
        <SearchBox label="Find an agent" value={typed} onChange={setTyped} />
        <VirtualList
          label="Agents"
          items={rows}
          rowHeight={ROW_HEIGHT}
          reveal={rows.findIndex(({ member }) => member === chosen)}
        >
          {({ member, depth }) => (
            <Link href={linkToMember(scene.place, member)} className="row" aria-current={member === chosen}>
              <MemberName member={member} depth={depth} />
            </Link>
          )}
        </VirtualList>
      </div>
      <MemberPage
        key={chosen.key}
        {...scene}
        member={chosen}
        agent={agent ?? chosen.agents.at(-1)}
        step={params.has("step") ? Number(params.get("step")) : undefined}
      />
    </div>
  );
}

/** A run that continues another keeps the records of its accepted work, though not its events. */
const ofEarlierRun = (agent: string): Member => ({
  key: agentKey(agent),
  name: agent,
  role: "from an earlier run",
  agents: [agent],
  dependsOn: [],
  standing: "resting",
  spans: [],
  calls: 0,
  tokens: 0,
  doing: "",
});
