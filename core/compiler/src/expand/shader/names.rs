//! Rust's names for a shader's things.

use proc_macro2::{Ident, Span};

/// What WGSL allows and Rust does not, even as a raw identifier or as a parameter.
const TAKEN: [&str; 9] = ["_", "self", "Self", "super", "crate", "None", "Some", "Ok", "Err"];

/// The same name if Rust allows it, and otherwise the nearest.
pub fn ident(name: &str) -> Ident {
    // `syn` would take a comment or a space for part of the name.
    let is_part = |c: char| !c.is_ascii() && syn::parse_str::<Ident>(&format!("a{c}b")).is_ok();
    let tame = |c: char| if c.is_ascii_alphanumeric() || is_part(c) { c } else { '_' };
    let mut name: String = name.chars().map(tame).collect();
    if TAKEN.contains(&name.as_str()) {
        name.push('_');
    }
    match (syn::parse_str::<Ident>(&name), syn::parse_str::<Ident>(&format!("r#{name}"))) {
        // `syn` does not know that `gen` is a keyword.
        (Ok(_), _) if name != "gen" => Ident::new(&name, Span::call_site()),
        (_, Ok(_)) if !name.is_empty() => Ident::new_raw(&name, Span::call_site()),
        _ => ident(&format!("_{name}")),
    }
}
