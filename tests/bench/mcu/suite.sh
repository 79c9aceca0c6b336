# shellcheck shell=bash
# The `mcu` suite of tests/bench/run, which sources this.
# shellcheck disable=SC2154 # tools.sh sets `qemu` and `cargo_target_options`.

# shellcheck source=tests/bench/mcu/cmsis/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/cmsis/build.sh"

# Each row is a feature of this folder's package, the image that it adds Kernlet to, and the budgets
# for what it adds, in bytes of flash and of static RAM.
footprints=(
    "elementwise lean 1024 0"
)

suite_mcu() {
    local argument target=thumbv7em-none-eabihf row
    json=
    for argument; do
        [[ $argument == --json ]] || refuse "\`mcu\` has no option \`$argument\`"
        json=1
    done
    need_target "$target"
    need_qemu qemu-system-arm
    export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/../../target}
    # Flags meant for the host would replace the linker scripts and the sysroot.
    unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS
    cargo build --quiet --locked --manifest-path ../firmware/Cargo.toml --package inspect
    cd mcu || exit

    local fast small
    fast=$(count_instructions release) || die "the counts failed at opt-level 3:"$'\n'"$fast"
    small=$(count_instructions small) || die "the counts failed at opt-level s:"$'\n'"$small"
    paste <(echo "$fast") <(echo "$small") | report_counts
    if need_cmsis; then
        fast=$(count_ops) || die "the kernel library's counts failed:"$'\n'"$fast"
        report_ops <<<"$fast"
    else
        echo "NOT MEASURED: the kernel library, since CMSIS-DSP could not be fetched or built." >&2
    fi
    [[ $json ]] || printf '\n%-14s %9s %9s %9s %9s %9s\n' \
        bytes 'flash, 3' 'flash, s' budget RAM budget
    for row in "${footprints[@]}"; do
        # shellcheck disable=SC2086 # A row is four words.
        report_footprint $row
    done
    report_runtime runtime
    report_runtime tuning
}

# build_image PROFILE IMAGE [FEATURE]: prints where it is.
build_image() {
    cargo build --quiet --locked --target "$target" "${cargo_target_options[@]}" \
        --profile "$1" --bin "$2" --features "${3:-}" &&
        echo "$CARGO_TARGET_DIR/$target/$1/$2"
}

run_image() {
    timeout --foreground 120 "${qemu[@]}" -M mps2-an386 -icount shift=7,sleep=off -kernel "$1" \
        -display none -monitor none -serial none \
        -semihosting-config enable=on,target=native </dev/null
}

count_instructions() {
    local image
    image=$(build_image "$1" counts) && run_image "$image"
}

count_ops() {
    cargo rustc --quiet --locked --target "$target" "${cargo_target_options[@]}" \
        --release --bin ops --features ops -- "-Clink-arg=$cmsis_library" &&
        run_image "$CARGO_TARGET_DIR/$target/release/ops"
}

# Reads a case a line: its name, Kernlet's count and the peer's.
report_ops() {
    awk -v json="$json" '
        BEGIN { if (!json) printf "\n%-18s %9s %9s %9s\n", "kernel library", "Kernlet", "CMSIS-DSP", "ratio" }
        json { printf "{\"case\": \"%s\", \"peer\": \"cmsis-dsp\", \"ratio\": %.3f}\n", $1, $3 / $2 }
        !json { printf "%-18s %9s %9s %9.2f\n", $1, $2, $3, $3 / $2 }'
}

# Reads a case a line: what the image printed at opt-level 3, and then at s.
report_counts() {
    awk -v json="$json" '
        function least(a, b) { return a < b ? a : b }
        function ratio(name, peer, value) {
            printf "{\"case\": \"%s\", \"peer\": \"%s\", \"ratio\": %.3f}\n", name, peer, value
        }
        BEGIN {
            row = "%-14s %9s %9s %9s %9s %9s  %s\n"
            if (!json) {
                printf row, "", "", "opt 3", "", "opt s", "", ""
                printf row, "instructions", "Kernlet", "indices", "iterators", "Kernlet", "plain", ""
            }
        }
        json { ratio($1, "plain", least($3, $4) / $2); ratio($1 "_s", "plain", least($7, $8) / $6) }
        !json {
            budget = least($3, $4) + 100
            misses = ($2 > budget ? "misses at 3 " : "") ($6 > 1.5 * budget ? "misses at s" : "")
            printf row, $1, $2, $3, $4, $6, least($7, $8), misses
        }'
}

# report_footprint FEATURE IMAGE FLASH RAM
report_footprint() {
    local profile image before after flash=() ram=0
    for profile in release small; do
        image=$(build_image "$profile" "$2")
        before=$("$CARGO_TARGET_DIR/debug/inspect" "$image" size)
        image=$(build_image "$profile" "$2" "$1")
        after=$("$CARGO_TARGET_DIR/debug/inspect" "$image" size)
        run_image "$image" >/dev/null || die "the image for \`$1\` failed"
        flash+=($((${after% *} - ${before% *})))
        ram=$((${after#* } - ${before#* } > ram ? ${after#* } - ${before#* } : ram))
    done
    if [[ $json ]]; then
        figure "$1_flash" "${flash[1]}" "$3"
        # A budget of nothing has no ratio, so both get one more byte.
        figure "$1_ram" $((ram + 1)) $(($4 + 1))
    else
        printf '%-14s %9s %9s %9s %9s %9s\n' "$1" "${flash[@]}" "$3" "$ram" "$4"
    fi
}

# measure_runtime [FEATURE]: prints the image's bytes of flash, and of static RAM and heap together.
measure_runtime() {
    local image=$CARGO_TARGET_DIR/$target/small/footprint inspect=$CARGO_TARGET_DIR/debug/inspect
    local sizes heap
    cargo build --quiet --locked --target "$target" "${cargo_target_options[@]}" \
        --profile small --package footprint --features "${1:-}" &&
        "$inspect" "$image" lacks core3fmt "out of bounds" "capacity overflow" @compute &&
        sizes=$("$inspect" "$image" size) && heap=$(run_image "$image") &&
        echo "${sizes% *} $((${sizes#* } + 10#$heap))"
}

# report_runtime FEATURE: what that feature of `footprint` adds, at opt-level s.
report_runtime() {
    local before after flash_budget=24576 ram_budget=2048
    before=$(measure_runtime) || die "the image without the runtime failed"
    after=$(measure_runtime "$1") || die "the image for \`$1\` failed"
    local bytes=$((${after% *} - ${before% *})) ram=$((${after#* } - ${before#* }))
    if [[ $json ]]; then
        figure "$1_flash" "$bytes" "$flash_budget"
        figure "$1_ram" "$ram" "$ram_budget"
    else
        printf '%-14s %9s %9s %9s %9s %9s\n' "$1" - "$bytes" "$flash_budget" "$ram" "$ram_budget"
    fi
}
