# Laid over docker-compose.yml: every service takes its model's replies from the demo's recording.
x-replay: &replay
  environment:
    TUTTI_MODEL: replay//demo/recording.json
  volumes: ["./examples/demo:/demo:ro"]

services:
  conductor: *replay
  worker: *replay
  verifier: *replay
