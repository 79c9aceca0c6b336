# shellcheck shell=bash
# What the tests need besides cargo. Source this from bash, under `set -eu`.
#
# Each function uses the machine's own copy if there is one, and otherwise fetches one.

# shellcheck source=tests/setup/fetch.sh
source "$(dirname "${BASH_SOURCE[0]}")/fetch.sh"

# Puts shellcheck on PATH.
need_shellcheck() {
    have shellcheck && return
    if conda_fetch shellcheck shellcheck; then
        PATH=$PATH:$KERNLET_TOOLS/shellcheck/bin
    elif debian_fetch shellcheck-debian shellcheck; then
        PATH=$PATH:$KERNLET_TOOLS/shellcheck-debian/usr/bin
    else
        die "shellcheck is missing. Install it, or install micromamba so that it can be fetched."
    fi
}

# Puts ruff and mypy on PATH.
need_python_checkers() {
    have ruff && have mypy && return
    conda_fetch python-checkers ruff mypy ||
        die "ruff or mypy is missing. Install both, or install micromamba so that they can be fetched."
    PATH=$PATH:$KERNLET_TOOLS/python-checkers/bin
}

# Points Vulkan at lavapipe, the software GPU. Returns non-zero if it cannot be fetched.
use_lavapipe() {
    conda_fetch lavapipe mesa-lavapipe libvulkan-loader || return
    local prefix=$KERNLET_TOOLS/lavapipe
    local drivers=("$prefix"/share/vulkan/icd.d/lvp_icd*.json)
    # Only the loader goes on the search path: the folder's other libraries would replace the
    # system's in every program that runs from here on, the compiler and the linker included.
    mkdir -p "$prefix/loader"
    [[ -e $prefix/loader/libvulkan.so.1 ]] || ln -sf ../lib/libvulkan.so.1 "$prefix/loader/"
    export VK_DRIVER_FILES=${drivers[0]} VK_ICD_FILENAMES=${drivers[0]}
    export LD_LIBRARY_PATH=$prefix/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Sets KERNLET_MINILM to the model of the embed example. Returns non-zero if it cannot be fetched.
use_minilm() {
    [[ ! ${KERNLET_MINILM:-} ]] || return 0
    once minilm hub_download sentence-transformers/all-MiniLM-L6-v2 \
        config.json sentence_bert_config.json vocab.txt model.safetensors || return
    export KERNLET_MINILM=$KERNLET_TOOLS/minilm
}

# hub_download FOLDER MODEL FILE...
hub_download() {
    local file
    for file in "${@:3}"; do
        curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$1/$file" \
            "${HF_ENDPOINT:-https://huggingface.co}/$2/resolve/main/$file" || return
    done
}

# need_qemu PROGRAM: sets the array `qemu` to a command that runs qemu-system-arm, -aarch64 or
# -riscv32.
# shellcheck disable=SC2034 # The caller reads `qemu`.
need_qemu() {
    qemu=("$1")
    have "$1" && return
    local name=qemu package=qemu-system-arm
    [[ $1 != *riscv* ]] || name=qemu-riscv package=qemu-system-misc
    debian_fetch "$name" "$package" ||
        die "$1 is missing and could not be fetched. Install QEMU (on Debian, $package)."
    local prefix=$KERNLET_TOOLS/$name folder libraries=
    for folder in "$prefix"/{usr/,}lib/*-linux-gnu*; do
        libraries+=${libraries:+:}$folder
    done
    qemu=(env "LD_LIBRARY_PATH=$libraries" "$prefix/usr/bin/$1" -L "$prefix/usr/share/qemu")
}

# need_target TARGET...: makes `cargo build --target TARGET` find core and alloc.
need_target() {
    local target own sysroots
    local -A makers=()
    own=$(rustc --print sysroot)
    sysroots=sysroot-$(rustc --version | awk '{ gsub(/\(/, ""); print $2 "-" $3 }')
    for target; do
        compgen -G "$own/lib/rustlib/$target/lib/liballoc-*.rlib" >/dev/null && continue
        # Compiling core keeps only one processor busy, so the targets are built side by side.
        once "$sysroots/$target" build_sysroot "$target" &
        makers[$target]=$!
    done
    for target in "${!makers[@]}"; do
        wait "${makers[$target]}" ||
            die "Rust's libraries for $target are missing and could not be built." \
                "Run \`rustup target add $target\`."
        # A setting in TOML, unlike RUSTFLAGS, can hold a path with spaces and adds to other flags.
        cargo_target_options+=(--config
            "target.$target.rustflags = ['--sysroot', '$KERNLET_TOOLS/$sysroots/$target']")
    done
}

# The options that cargo needs for the targets that `need_target` has been asked for.
cargo_target_options=()

# build_sysroot FOLDER TARGET: builds core and alloc from Rust's source. The toolchain is not changed.
build_sysroot() {
    local folder=$1 target=$2 work=$1/build library release
    library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    if [[ ! -d $library/core ]]; then
        release=$(rustc --version | awk '{ print $2 }')
        conda_fetch "rust-src-$release" "rust-src=$release" || return
        library=$KERNLET_TOOLS/rust-src-$release/lib/rustlib/src/rust/library
    fi
    mkdir -p "$work" "$folder/lib/rustlib/$target/lib" || return
    : >"$work/lib.rs"
    cat >"$work/Cargo.toml" <<TOML
[package]
name = "sysroot"
edition = "2024"
[lib]
path = "lib.rs"
[dependencies]
alloc = { path = '$library/alloc', features = ["compiler-builtins-mem"] }
[profile.release]
codegen-units = 1
[profile.release.package.compiler_builtins]
codegen-units = 10000 # one object for each intrinsic, as in rustup's copy
[workspace]
TOML
    # Only this command sees RUSTC_BOOTSTRAP: firmware builds on stable. Bitcode lets firmware use
    # LTO, and remapping keeps the cache folder's name out of its panic messages.
    local flags=(-Zforce-unstable-if-unmarked -Cembed-bitcode=yes "--remap-path-prefix=$library=library")
    RUSTC_BOOTSTRAP=1 CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\037' && echo "${flags[*]}") \
        cargo build --release --package alloc --target "$target" \
        --manifest-path "$work/Cargo.toml" --target-dir "$work/target" &&
        cp "$work/target/$target/release/deps/"lib*.rlib "$folder/lib/rustlib/$target/lib/" &&
        rm -rf "$work"
}
