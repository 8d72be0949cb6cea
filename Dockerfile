FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:24-bookworm-slim
# bash and setpriv come with the base image. Add your projects' toolchains to this list: see docs/deploy.md.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git nftables \
  && rm -rf /var/lib/apt/lists/*
COPY packages/sandbox/container/tutti-firewall /usr/local/bin/
WORKDIR /app
COPY --from=build /source/package.json ./package.json
COPY --from=build /source/LICENSE ./LICENSE
COPY --from=build /source/bin ./bin
COPY --from=build /source/dist ./dist
RUN ln -s /app/bin/tutti.js /usr/local/bin/tutti
USER node
EXPOSE 7420
# No shell and no npm in between, so SIGTERM reaches the service.
ENTRYPOINT ["node", "/app/bin/tutti.js"]
CMD ["--help"]
