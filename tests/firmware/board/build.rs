//! Names the board for `cfg`, and tells the linker where its scripts are.

use std::env::var;

fn main() {
    let board = match var("TARGET").expect("cargo sets it").as_str() {
        "thumbv7em-none-eabihf" => "m4",
        "thumbv6m-none-eabi" => "m0",
        "riscv32imc-unknown-none-elf" => "rv32",
        "aarch64-unknown-none" => "a64",
        other => panic!("no board has the target {other}"),
    };
    let enlarged = board == "m0" && var("CARGO_FEATURE_ENLARGED").is_ok();
    let memory = if enlarged { "m0-enlarged" } else { board };
    let folder = var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    println!(r#"cargo::rustc-check-cfg=cfg(board, values("m4", "m0", "rv32", "a64"))"#);
    println!(r#"cargo::rustc-cfg=board="{board}""#);
    println!("cargo::rustc-link-search={folder}/link/{memory}");
    println!("cargo::rerun-if-changed=link");
}
