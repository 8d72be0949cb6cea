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
      - run: .ci/run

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
      - name: Submit the demo's task, which exits with 0 only if the run completes
        run: >-
          docker compose exec -T -e TUTTI_URL=http://127.0.0.1:7420 conductor
          tutti run --dir /demo/project "$(cat examples/demo/task.txt)"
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
