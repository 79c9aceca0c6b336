//! Sends every critical section through `src/meter.rs`, on its way to the board's.

fn main() {
    for function in ["acquire", "release"] {
        println!("cargo::rustc-link-arg=--wrap=_critical_section_1_0_{function}");
    }
}
