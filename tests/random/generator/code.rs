//! Text that is written twice.

use std::ops::AddAssign;

/// The same thing in the kernel language and in plain Rust.
#[derive(Clone, Default)]
pub struct Code {
    pub kernel: String,
    pub twin: String,
}

/// Formats the kernel's text and the twin's, which is the same unless it is given. Each [`Code`]
/// that they name is listed last.
macro_rules! code {
    ($both:literal $(; $($part:ident),*)?) => { code!($both, $both $(; $($part),*)?) };
    ($kernel:literal, $twin:literal $(; $($part:ident),*)?) => {{
        #[allow(unused_variables, clippy::useless_format)]
        let code = $crate::code::Code {
            kernel: { $($(let $part = &$part.kernel;)*)? format!($kernel) },
            twin: { $($(let $part = &$part.twin;)*)? format!($twin) },
        };
        code
    }};
}

impl AddAssign for Code {
    fn add_assign(&mut self, more: Self) {
        self.kernel += &more.kernel;
        self.twin += &more.twin;
    }
}

impl FromIterator<Self> for Code {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all += part);
        all
    }
}

/// `a op b` on integers, which wraps in a kernel.
pub fn binary(a: &Code, op: &str, b: &Code) -> Code {
    let method = match op {
        "+" => "add",
        "-" => "sub",
        "*" => "mul",
        "<<" => "shl",
        ">>" => "shr",
        _ => return code!("({a} {op} {b})"; a, b),
    };
    code!("({a} {op} {b})", "{a}.wrapping_{method}({b})"; a, b)
}

/// A `usize`.
pub fn size(value: usize) -> Code {
    code!("{value}usize", "{value}u32")
}
