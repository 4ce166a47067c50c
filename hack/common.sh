# shellcheck shell=bash
# Sourced by the scripts here. Everything that they download or build goes below $CACHE, outside the checkout.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${FORGEYARD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/forgeyard-ai}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
export LOCAL_CLUSTER_TOOLS=$CACHE/tools/cluster
export PATH=$CACHE/tools/client/bin:$CACHE/tools/kind/bin:$CACHE/tools/lint/bin:$PATH
BIN=$CARGO_TARGET_DIR/${FORGEYARD_PROFILE:-debug}
MODEL=$CACHE/models/smollm2-135m-q8_0.gguf
export BIN MODEL
cd "$ROOT"

say() { printf '\n== %s\n' "$*" >&2; }
die() { echo "error: $*" >&2; exit 1; }

need() { # PROGRAM HOW-TO-GET-IT
  command -v "$1" >/dev/null || die "$1 is needed: $2"
}

# Installs one set of pinned programs. Each set has its own prefix, since Ollama crashes on llama.cpp's libraries.
tools() {
  local prefix=$CACHE/tools/$1 packages
  case $1 in
    client) packages=(kubernetes-client=1.34.3 kubernetes-helm=4.2.0) ;;
    kind) packages=(kubernetes-kind=0.31.0) ;;
    lint) packages=(shellcheck=0.11.0 actionlint=1.7.12) ;;
    llama) packages=('llama.cpp=9222=cpu*') ;;
    minio) packages=(minio-server=2025.01.20.14.49.07) ;;
    time) packages=(time=1.10) ;;
    ollama) packages=('ollama=0.24.0=cpu*') ;;
  esac
  [[ $(cat "$prefix/.pins" 2>/dev/null) != "${packages[*]}" ]] || return 0
  need micromamba "it installs pinned tools from conda-forge; see https://mamba.readthedocs.io"
  echo "Installing ${packages[*]}" >&2
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "${packages[@]}" >/dev/null
  echo "${packages[*]}" >"$prefix/.pins"
}

# Unpacks the distribution's Prometheus, which installs no service and needs no root. conda-forge's has no promtool.
prometheus_tools() {
  local bin=$CACHE/tools/prometheus/bin unpacked
  [[ -z ${FORGEYARD_TEST_PROMETHEUS:-} ]] || return 0
  export FORGEYARD_TEST_PROMETHEUS=$bin
  [[ ! -x $bin/prometheus || ! -x $bin/promtool ]] || return 0
  need apt-get "or else set FORGEYARD_TEST_PROMETHEUS to a folder that holds prometheus and promtool"
  echo "Installing the distribution's prometheus" >&2
  unpacked=$(mktemp -d)
  (cd "$unpacked" && unpack_prometheus) >"$unpacked/log" 2>&1 || die "prometheus could not be unpacked: see $unpacked/log"
  install -D -t "$bin" "$unpacked"/usr/bin/{prometheus,promtool}
  rm -rf "$unpacked"
}

# It keeps its own package lists, since a new machine has none and the system's are root's.
unpack_prometheus() {
  local apt=(apt-get -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache")
  mkdir -p lists/partial cache && "${apt[@]}" update || return
  "${apt[@]}" download prometheus && dpkg -x prometheus_*.deb . || return
  # Newer releases package promtool apart.
  [[ -x usr/bin/promtool ]] || { "${apt[@]}" download promtool && dpkg -x promtool_*.deb .; } || return
  usr/bin/prometheus --version && usr/bin/promtool --version
}

# Chromium has no pinned build to unpack, so it is the distribution's, and only root can install it.
browser_tools() {
  ! command -v chromedriver >/dev/null || return 0
  [[ $EUID == 0 ]] || die "chromedriver is needed: install it with Chromium, such as Debian's chromium-driver"
  need apt-get "or else put chromedriver on PATH"
  echo "Installing the distribution's chromium-driver" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium-driver fonts-dejavu-core >/dev/null
}

# Installs pinned Python packages into an environment of their own.
python_tools() { # NAME PACKAGE...
  local prefix=$CACHE/tools/$1; shift
  [[ $(cat "$prefix/.pins" 2>/dev/null) != "$*" ]] || return 0
  need python3 "install Python 3.11 or later"
  echo "Installing $*" >&2
  python3 -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$prefix/.pins"
}

# The official MCP client, which drives `forgeyard ai mcp` in the tests.
mcp_client() {
  python_tools python-mcp mcp==2.4.1
  export FORGEYARD_TEST_MCP_PYTHON=$CACHE/tools/python-mcp/bin/python
}

build() {
  need cargo "install Rust 1.95 or later from https://rustup.rs"
  need cc "install a C compiler, such as Debian's build-essential"
  cargo build --workspace --locked ${FORGEYARD_PROFILE:+--profile "$FORGEYARD_PROFILE"} "$@"
}

# Sets CLUSTER_TESTS to the binary of the tests that need a cluster.
build_tests() {
  build --all-targets
  CLUSTER_TESTS=$(build --all-targets --message-format json 2>/dev/null | grep -o '"executable":"[^"]*/cluster-[^"]*' | cut -d'"' -f4)
  export CLUSTER_TESTS
}

libraries() { ldd "$@" | awk '$2 == "=>" { print $3 } $1 ~ /^\/.*ld-linux/ { print $1 }' | sort -u; }

can_run_pods_here() {
  [[ $EUID == 0 && -d /sys/fs/cgroup/memory ]] && command -v apt-get >/dev/null && unshare --net --mount true 2>/dev/null
}

await() { # WHAT COMMAND...
  local what=$1 deadline=$((SECONDS + 120)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for $what"
    sleep 0.25
  done
}

free_port() {
  local port
  while port=$((10000 + RANDOM % 20000)); do
    (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null || break
  done
  echo "$port"
}
