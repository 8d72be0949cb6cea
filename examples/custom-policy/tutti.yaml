# Use it with: tutti run --policy audited TASK
presets:
  audited:
    # What is not set here comes from this preset.
    preset: adaptive
    # Every answer is reviewed: first for correctness and security side by side, then by a skeptic.
    verification: V2
    reviewV2: [[correctness, security], [skeptic]]
    # One repair after a failed review. After that the run ends as partial.
    repairs: 1
    caps: { agents: 6, modelCalls: 100 }
