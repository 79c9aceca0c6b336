//! What tells this processor from others.

use alloc::string::String;

/// What the processor says of itself, or else what the platform does. Code that is built for
/// debugging runs so much slower that it counts as another part.
pub(super) fn fingerprint(platform: &dyn super::Platform) -> String {
    let model = cpuid().unwrap_or_else(|| platform.fingerprint());
    if cfg!(debug_assertions) { model + " (debug build)" } else { model }
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
fn cpuid() -> Option<String> {
    use core::arch::x86_64::__cpuid;

    let text = |words: &[u32]| -> String {
        String::from_utf8_lossy(bytemuck::cast_slice(words)).trim_matches(['\0', ' ']).into()
    };
    let vendor = __cpuid(0);
    let vendor = text(&[vendor.ebx, vendor.edx, vendor.ecx]);

    let signature = __cpuid(1).eax;
    let bits = |low: u32, count: u32| signature >> low & ((1 << count) - 1);
    let (family, model) = (bits(8, 4) + bits(20, 8), bits(16, 4) << 4 | bits(4, 4));

    let leaves = [0x8000_0002, 0x8000_0003, 0x8000_0004];
    let brand = (__cpuid(0x8000_0000).eax >= leaves[2]).then(|| {
        text(leaves.map(__cpuid).map(|it| [it.eax, it.ebx, it.ecx, it.edx]).as_flattened())
    });
    Some(alloc::format!("{vendor} family {family} model {model} {}", brand.unwrap_or_default()))
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
fn cpuid() -> Option<String> {
    None
}
