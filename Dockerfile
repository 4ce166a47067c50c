# One image for the operator, the broker, the model runtime and the console. The chart picks the command.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
# Has glibc and CA certificates, and no shell.
ARG BASE_IMAGE=gcr.io/distroless/cc-debian12:nonroot

FROM $BUILD_IMAGE AS build
WORKDIR /src
COPY . .
# With --workspace, the libraries have the features that they are tested with.
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --workspace \
        --bin forgeyard --bin forgeyard-operator --bin forgeyard-broker --bin forgeyard-model-runtime \
    && install -D -t /out target/release/forgeyard \
        target/release/forgeyard-operator target/release/forgeyard-broker target/release/forgeyard-model-runtime

FROM $BASE_IMAGE
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
