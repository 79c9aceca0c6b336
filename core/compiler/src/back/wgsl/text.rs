//! Pieces of WGSL text.
//!
//! An expression with an operator at the top is always in parentheses, so it can be an operand as
//! it stands. No other expression starts with one.

use crate::ir::Type;

/// The names of a vector's components.
pub const AXES: [char; 4] = ['x', 'y', 'z', 'w'];

/// An expression without its outer parentheses.
pub fn bare(text: &str) -> &str {
    text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text)
}

/// A call of `function`.
pub fn call(function: &str, arguments: &[&str]) -> String {
    // WGSL would read `a < b, c > d` as a template list.
    let argument = |text: &&str| if text.contains(" < ") { text } else { bare(text) }.to_owned();
    format!("{function}({})", arguments.iter().map(argument).collect::<Vec<_>>().join(", "))
}

/// The bits of `text`, a `from`, as a `to`. A `Bool` is a `U32` that is 0 or 1.
pub fn reinterpret(text: &str, from: Type, to: Type) -> String {
    match (from, to) {
        _ if from == to => text.to_owned(),
        (Type::Bool, _) | (_, Type::Bool) => call(to.name(), &[text]),
        _ => call(&format!("bitcast<{}>", to.name()), &[text]),
    }
}

/// An identifier for something the source names. The number keeps it apart from WGSL's reserved
/// words and from every other name in the module.
pub fn identifier(name: &str, number: usize) -> String {
    let ascii = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let stem = ascii.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('_');
    format!("{}_{number}", if stem.is_empty() { "data" } else { stem })
}
