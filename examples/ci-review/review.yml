# Copy this file to .github/workflows/, and the other two to .github/review/.
# In the repository's settings, add the variables and the secret that it names.
name: Review

on: pull_request

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install Tutti, Redis and the sandbox
        env:
          # The URL of Tutti's tarball, or its git URL.
          PACKAGE: ${{ vars.TUTTI_PACKAGE }}
        run: |
          sudo apt-get update
          sudo apt-get install --yes redis-server bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global "$PACKAGE"
      - name: Review the change
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          TUTTI_MODEL: ${{ vars.TUTTI_MODEL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          # What a model writes must not be read as a workflow command.
          echo "::stop-commands::$(openssl rand -hex 16)"
          .github/review/review.sh "$BASE"
