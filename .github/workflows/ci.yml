name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - name: Install bubblewrap, and lift the AppArmor rule that keeps it from making namespaces
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Install from a git URL, as .ci/run did from a tarball
        run: npm run try:install -- git
      - name: Test the sandbox as root, which container mode needs
        run: sudo env "PATH=$PATH" npm test -- packages/sandbox

  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      COMPOSE_FILE: docker-compose.yml:.github/compose.replay.yml
    steps:
      - uses: actions/checkout@v4
      - name: Make a password and a token
        run: printf 'REDIS_PASSWORD=%s\nTUTTI_TOKEN=%s\n' "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env
      - name: Start the stack with three workers
        run: |
          docker compose up --build --wait --scale worker=3
          test "$(docker compose ps --quiet --status running worker | wc -l)" -eq 3
      - name: Check that a command's group cannot reach Redis, and that the service's can
        run: |
          reach() { docker compose exec -T --user "$1" verifier bash -c ": < /dev/tcp/$2/6379"; }
          redis=$(docker compose exec -T redis hostname -i)
          reach 0:0 "$redis"
          if reach 40000:40000 "$redis"; then exit 1; fi
      - name: Submit the demo's task, which exits with 0 only if the run completes
        run: >-
          docker compose exec -T -e TUTTI_URL=http://127.0.0.1:7420 conductor
          tutti run --dir /demo/project --check "npm test" --verification V2 "$(cat examples/demo/task.txt)"
      - name: Check that the published port answers, and only with the token
        run: |
          token=$(sed -n 's/^TUTTI_TOKEN=//p' .env)
          curl -fsS -H "Authorization: Bearer $token" http://127.0.0.1:7420/v1/runs | jq -e '.runs[0].status == "completed"'
          test "$(curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:7420/v1/runs)" -eq 401
      - name: Check that every service stops cleanly on SIGTERM
        run: |
          docker compose stop
          docker compose ps --all --format json | jq -se 'length == 6 and all(.ExitCode == 0)'
      - name: Show the logs
        if: failure()
        run: docker compose logs --no-color
