//! Says which optional Arm instructions the target is sure to have. Stable Rust hides Arm's
//! features from `cfg`, so this goes by the architecture that the target's name starts with.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(arm_dsp, arm_fma)");
    let target = std::env::var("TARGET").expect("cargo sets it");
    // The extension is part of Armv7E-M, and only an option in Armv8-M.
    if target.starts_with("thumbv7em-") {
        println!("cargo::rustc-cfg=arm_dsp");
        // So is a fused multiply-add part of each of its floating-point units.
        if target.ends_with("eabihf") {
            println!("cargo::rustc-cfg=arm_fma");
        }
    }
}
