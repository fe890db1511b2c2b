# shellcheck shell=bash
# Finding a Rust toolchain that is recent enough for bindings/rust. Needs common.sh.

rust_version_needed() {
  sed -n 's/^rust-version *= *"\(.*\)"/\1/p' "${root:?}/bindings/rust/Cargo.toml" | head -n 1
}

# Whether version $1 is $2 or later.
version_at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

rust_is_ready() {
  cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null &&
    version_at_least "$(rustc --version | cut -d' ' -f2)" "$(rust_version_needed)"
}

apt_offers_rust() {
  local offered
  offered=$(LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
  [[ $offered ]] && version_at_least "$offered" "$(rust_version_needed)"
}

# Puts a toolchain on PATH, installing one if it can. Fails if there is none to be had.
need_rust() {
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if rust_is_ready; then return; fi
  if have rustup && rustup component add clippy rustfmt && rust_is_ready; then return; fi
  has_apt || return 1

  as_root apt-get update -qq || true
  local versioned
  versioned=$(apt-cache pkgnames rustc-1. | grep -E '^rustc-[0-9.]+$' | sort -V | tail -n 1)
  if apt_offers_rust rustc; then
    need_packages rustc cargo rust-clippy rustfmt
  elif apt_offers_rust rustc-web; then # Debian keeps a recent one for its browsers
    need_packages rustc-web cargo-web rust-web-clippy rustfmt-web
  elif [[ $versioned ]] && apt_offers_rust "$versioned"; then # Ubuntu keeps several side by side
    local version=${versioned#rustc-}
    need_packages "rustc-$version" "cargo-$version" "rust-$version-clippy" "rustfmt-$version"
    PATH=/usr/lib/rust-$version/bin:$PATH
  fi
  rust_is_ready || { PATH=/usr/bin:$PATH && rust_is_ready; }
}
