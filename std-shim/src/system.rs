//! The operating system, as the runtime sees it.

/// Hands the runtime its system. Every function here that reaches the runtime calls this first.
#[inline]
pub(crate) fn install() {
    #[cfg(feature = "std")]
    kernlet_runtime::system::install(&hosted::Hosted);
}

#[cfg(feature = "std")]
mod hosted;
