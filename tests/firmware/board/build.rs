//! Tells the linker where the board's scripts are.

fn main() {
    let variable = |name| std::env::var(name).expect("cargo sets it");
    let (board, arch) = (variable("CARGO_MANIFEST_DIR"), variable("CARGO_CFG_TARGET_ARCH"));
    println!("cargo::rustc-link-search={board}/link/{arch}");
    println!("cargo::rerun-if-changed=link");
}
