//! Words that shaders for a browser or for an older wgpu use, and that naga refuses.

use naga::Span;

const ELECT: &str = "\nfn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }\n";

/// Stands in for any extension in an `enable`, and changes nothing.
const ENABLED: &str = "f16";

/// The same for a `requires`.
const REQUIRED: &str = "pointer_composite_access";

/// What naga accepts in place of a word. Either kernels have what it stands for, or only a use of
/// that is an error.
fn replacement(word: &str) -> Option<&'static str> {
    match word {
        "push_constant" => Some("immediate"),
        "subgroups" | "subgroups_f16" => Some(ENABLED),
        "subgroup_id"
        | "subgroup_uniformity"
        | "texture_and_sampler_let"
        | "texture_formats_tier1"
        | "uniform_buffer_standard_layout"
        | "unrestricted_pointer_parameters" => Some(REQUIRED),
        _ => word.starts_with("chromium_").then_some(ENABLED),
    }
}

/// The text without what naga's `message` is about, if it can be mended. No line moves.
pub fn mended(text: &str, span: Span, message: &str) -> Option<String> {
    // wgpu had its own features before it had directives for them.
    if message.ends_with("is not enabled") {
        let extension = message.split('`').nth(1).filter(|it| it.starts_with("wgpu_"))?;
        return Some(format!("enable {extension}; {text}"));
    }
    let range = span.to_range()?;
    let word = text.get(range.clone())?;
    if word == "subgroupElect" && !text.contains("fn subgroupElect") {
        return Some(format!("{text}{ELECT}"));
    }
    // A variable may have one of these names too, and a mistake in its use must stay one.
    let is_keyword = message.contains("extension") || message.contains("address space");
    let new = replacement(word).filter(|_| is_keyword)?;
    Some([&text[..range.start], new, &text[range.end..]].concat())
}
