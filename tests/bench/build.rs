//! Compiles `peers.ispc` for each of ISPC's AVX2 targets, if `KERNLET_ISPC` names the compiler.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const TARGETS: [&str; 6] = ["i32x4", "i64x4", "i32x8", "i32x16", "i16x16", "i8x32"];
const SOURCE: &str = "src/lanes/peers.ispc";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-env-changed=KERNLET_ISPC");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let is_x86 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    let mut list = String::new();
    if let Some(ispc) = env::var_os("KERNLET_ISPC").filter(|path| is_x86 && !path.is_empty()) {
        for target in TARGETS {
            let object = out.join(format!("{target}.o"));
            let status = Command::new(&ispc)
                .args([SOURCE, "-O3", "--pic", "--opt=disable-assertions", "--wno-perf"])
                .args([format!("--target=avx2-{target}"), format!("-DSUFFIX={target}")])
                .arg("-o")
                .arg(&object)
                .status()
                .unwrap_or_else(|error| panic!("cannot run {}: {error}", ispc.display()));
            assert!(status.success(), "ispc failed for avx2-{target}");
            println!("cargo::rustc-link-arg-bins={}", object.display());
            list += &format!("target!({target:?}),");
        }
    }
    fs::write(out.join("targets.rs"), format!("&[{list}]")).expect("OUT_DIR is writable");
}
