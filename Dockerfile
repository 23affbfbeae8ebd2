# `tickless start` in a container. docs/server.md says how to run it.
FROM node:24-slim AS build
WORKDIR /tickless
COPY . .
# Installing runs the `prepare` script, which is the build.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /tickless
COPY --from=build /tickless/package.json ./
COPY --from=build /tickless/node_modules node_modules
COPY --from=build /tickless/dist dist
USER node
ENV PORT=8787
EXPOSE 8787
# Node runs directly, because npm or a shell in between might not pass SIGTERM on.
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["start"]
