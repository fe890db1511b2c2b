# shellcheck shell=bash
# Sourced by the scripts: paths, messages, and setting up what they need.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_root=${MINI_BUILD_DIR:-$root/build}
venv=${MINI_VENV:-$root/.venv}
jobs=${MINI_JOBS:-$(getconf _NPROCESSORS_ONLN)}

# Several stages compile the same sources with the same flags, each in a folder of its own.
use_ccache() {
  have ccache || return 0
  export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_DIR=${CCACHE_DIR:-$build_root/ccache}
}

# Packages are installed uncompiled, and the tests start many interpreters: each is compiled once.
unset PYTHONDONTWRITEBYTECODE

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$root/scripts/${0##*/}"; }

have() { command -v "$1" >/dev/null; }

# Runs a command, and shows what it printed only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    printf '%s\n' "$output" >&2
    die "failed: $*"
  }
}

has_apt() { have apt-get && have dpkg-query; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "there is no sudo here; run this as root, then try again: $*"
  fi
}

# Installs those of the named Debian packages that are missing. Without apt it only names them.
need_packages() {
  if ! has_apt; then
    echo "This step needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq || echo "Some package lists could not be updated; going on." >&2
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# shellcheck disable=SC2120 # further packages are optional
need_build_tools() {
  need_packages build-essential cmake ninja-build libzstd-dev liblz4-dev libprotobuf-c-dev \
    protobuf-c-compiler "$@"
}

# clang and its sanitizer runtimes, which newer releases package apart.
need_clang() {
  need_packages clang
  local runtime
  runtime=libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev
  if has_apt && [[ ! -d $(clang -print-resource-dir)/lib/linux ]]; then need_packages "$runtime"; fi
}

# need_venv FOLDER [PIP ARGUMENT...] makes a virtual environment and installs into it.
need_venv() {
  local folder=$1
  shift
  if [[ ! -x $folder/bin/pip ]]; then
    need_packages python3 python3-venv python3-dev
    python3 -m venv "$folder"
  fi
  "$folder/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check "$@"
}

# with_wheel_settings NAME COMMAND... runs pip such that it builds libmini in $build_root/NAME, and
# just as the release build does, so that ccache has the objects.
with_wheel_settings() {
  CC=${CC:-gcc} CMAKE_BUILD_PARALLEL_LEVEL=$jobs SKBUILD_BUILD_DIR=$build_root/$1 "${@:2}"
}

# need_python_package [EXTRA] installs libmini into $venv, unless nothing has changed since it did.
# shellcheck disable=SC2120
need_python_package() {
  local stamp=$venv/libmini-${1:-plain}.stamp
  if [[ -e $stamp && ! $(cd "$root" && find CMakeLists.txt pyproject.toml bindings/python cmake \
    include proto src -newer "$stamp" -print -quit) ]]; then
    return
  fi
  need_build_tools
  with_wheel_settings wheel need_venv "$venv" "$root${1:+[$1]}"
  touch "$stamp" "$venv/libmini-plain.stamp"
  if [[ ${1:-} == test-all ]]; then touch "$venv/libmini-test.stamp"; fi
}

# configure NAME [CMAKE ARGUMENT...] sets up the build folder $build_root/NAME.
configure() {
  local name=$1
  shift
  quietly cmake -S "$root" -B "$build_root/$name" -G Ninja "$@"
}

# build NAME [TARGET...] shows progress on a terminal, and elsewhere only failures.
build() {
  local command=(ninja -C "$build_root/$1" -j "$jobs" "${@:2}")
  if [[ -t 1 ]]; then "${command[@]}"; else quietly "${command[@]}"; fi
}

# Older sanitizer runtimes crash at start under the address randomisation of newer kernels.
run_sanitized() {
  local launcher=(env)
  if setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
  UBSAN_OPTIONS=print_stacktrace=1 "${launcher[@]}" "$@"
}

# The project's files that match the given patterns, relative to its root, one a line.
project_files() {
  local pattern names=(-false)
  for pattern; do names+=(-o -name "$pattern"); done
  (cd "$root" && find bench bindings examples include scripts src tests tools \
    \( -name target -o -name '.?*' \) -prune -o -type f \( "${names[@]}" \) -print | sort)
}

# snapshot FOLDER makes a bare git repository of the working tree, for the routes that clone one.
snapshot() {
  git init --quiet --bare "$1"
  local git=(git -C "$root" --git-dir "$1" --work-tree "$root" -c user.name=test -c user.email=test@localhost)
  "${git[@]}" add --all
  "${git[@]}" commit --quiet --no-gpg-sign --no-verify --message Snapshot
}

skipped_status=77

# Ends a step that this machine cannot run.
skip() {
  printf '\n*** SKIPPED: %s ***\n' "$*" >&2
  exit $skipped_status
}

# run_steps PREFIX NAME... runs the function PREFIXNAME for each name, whatever became of those
# before it, and ends with a summary. With MINI_NO_SKIPS set, a skipped step has failed.
run_steps() {
  local prefix=$1 name started status outcome failed=0 summary=()
  shift
  for name; do
    declare -F "$prefix$name" >/dev/null ||
      die "'$name' is none of: $(compgen -A function "$prefix" | sed "s/^$prefix//" | xargs)"
  done
  for name; do
    say "$name"
    started=$SECONDS
    # `set -e` has no effect inside a command whose status is tested, hence no `if` or `||` here.
    set +e
    (
      set -e
      "$prefix$name"
    )
    status=$?
    set -e
    case $status in
      0) outcome=passed ;;
      "$skipped_status") outcome=SKIPPED && [[ ${MINI_NO_SKIPS:-} ]] && failed=1 ;;
      *) outcome=FAILED failed=1 ;;
    esac
    summary+=("$(printf '%-10s %-8s %4d s' "$name" $outcome $((SECONDS - started)))")
  done
  say "Summary of ${0##*/}"
  printf '%s\n' "${summary[@]}"
  return $failed
}
