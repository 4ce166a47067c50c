name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  # The runner has Docker, so the tests run on kind.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/forgeyard-ai/target
            ~/.cache/forgeyard-ai/models
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', 'hack/model') }}
      # The fault tier mounts a small disk in a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # Says on the run's summary page why it failed. The repository variable EXPLAIN_FAILURES=false turns it off.
  explain:
    needs: test
    if: failure() && vars.EXPLAIN_FAILURES != 'false'
    continue-on-error: true
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
      pull-requests: read
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      # The code from before the change, which compiles even when that is what the change broke.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha || github.event.before }}
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked -p forgeyard
      - env:
          GH_TOKEN: ${{ github.token }}
        run: target/debug/forgeyard ai explain-run "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" --local -o markdown >>"$GITHUB_STEP_SUMMARY"
