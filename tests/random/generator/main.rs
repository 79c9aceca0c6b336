//! Writes a random kernel for each seed, with a twin in plain Rust. It shares no code with the compiler.
//!
//! No kernel has a race. A unit uses only its own elements of an output, and between two barriers a
//! piece of group memory is either read by all or divided among them.

#[macro_use]
mod code;
mod expression;
mod group;
mod kernel;
mod memory;
mod scope;
mod statement;
mod types;

use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs, io};

const VARIABLE: &str = "KERNLET_SEEDS";
const USUAL_SEEDS: Range<u64> = 0..200;

fn seeds() -> Option<Range<u64>> {
    let Some(text) = env::var_os(VARIABLE) else { return Some(USUAL_SEEDS) };
    let (first, end) = text.to_str()?.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?).filter(|seeds| !seeds.is_empty())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let Some(seeds) = seeds() else {
        println!("cargo::error={VARIABLE} must be a range that is not empty, such as 200..300");
        return Ok(());
    };
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let (mut modules, mut cases) = (String::new(), String::new());
    for seed in seeds {
        fs::write(folder.join(format!("seed_{seed}.rs")), kernel::write(seed))?;
        modules += &format!("mod seed_{seed};\n");
        cases += &format!("&seed_{seed}::CASE, ");
    }
    let all = format!("{modules}pub static CASES: &[&crate::case::Case] = &[{cases}];\n");
    fs::write(folder.join("seeds.rs"), all)
}
