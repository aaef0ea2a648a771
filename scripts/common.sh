# Shared by the scripts, which source it. It moves to the checkout's root and finds missing tools.
# Messages go to stderr, so that a script's stdout is only its result.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
has() { command -v "$1" > /dev/null; }
run() { say "$*"; "$@"; }

# Installs Debian packages if it is allowed to, and otherwise names them.
install_packages() {
  if [ "$(id -u)" != 0 ] || ! has apt-get; then
    fail "missing: $*. On Debian or Ubuntu: sudo apt-get install $*"
  fi
  say "Installing $*"
  # One unreachable source fails the update, though the others may have what is needed.
  apt-get -qq update >&2 || true
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 install -y --no-install-recommends "$@" >&2
}

# Looks where bindgen does.
has_libclang() {
  [ -z "${LIBCLANG_PATH:-}" ] || return 0
  local library
  for library in /usr/{,local/}lib{,64}/{,*/,llvm*/lib/}libclang{.so*,-[0-9]*.so*} \
    "$(xcode-select -p 2> /dev/null)"/{,Toolchains/*/}usr/lib/libclang.dylib; do
    [ ! -e "$library" ] || return 0
  done
  return 1
}

# need TOOL...: makes sure of each of rust, llama (what builds llama.cpp), python and chromium.
need() {
  local tool missing=()
  for tool in "$@"; do
    case $tool in
      rust)
        has cargo || fail "missing: Rust. Install it from https://rustup.rs"
        has "${CC:-cc}" || missing+=(gcc libc6-dev)
        ;;
      llama)
        has cmake || missing+=(cmake)
        has make || missing+=(make)
        has "${CXX:-c++}" || missing+=(g++)
        has_libclang || missing+=(libclang-dev)
        ;;
      python) python3 -c 'import ensurepip, venv' 2> /dev/null || missing+=(python3 python3-venv) ;;
      chromium) has "${CHROMIUM:-chromium}" || missing+=(chromium) ;;
      *) fail "need: unknown tool $tool" ;;
    esac
  done
  [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# need_component SUBCOMMAND COMPONENT: makes sure of a part of the Rust toolchain.
need_component() {
  cargo "$1" --version > /dev/null 2>&1 || rustup component add "$2" >&2 ||
    fail "missing: $2. Install it with: rustup component add $2"
}

# Lists the facade's features, but for those that need a GPU's toolkit. They turn on those of the other crates.
# The names are bare, since `typed-output/NAME` would mean the facade as its own dev-dependency.
features() {
  cargo metadata --no-deps --format-version 1 | python3 -c '
import json, sys
facade = next(p for p in json.load(sys.stdin)["packages"] if p["name"] == "typed-output")
print(*(f for f in facade["features"] if f not in ("cuda", "metal", "vulkan")))'
}
