//! Why a kernel could not be lowered.

use proc_macro2::{Ident, Span};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub enum Error {
    /// The source may be valid Rust, but the kernel language lacks it.
    Unsupported(Span, String),
    /// The source seems not to be valid Rust, so rustc should be the one to say so.
    Mistake(Span, String),
    /// The tokens of another module are needed first.
    Missing(Import),
}

/// A path by which one kernel module names another.
#[derive(Clone, Debug)]
pub struct Import {
    /// The number of the module that names it.
    pub from: usize,
    pub path: Vec<Ident>,
    /// The name whose definition is wanted.
    pub wanted: Ident,
}

pub fn unsupported<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(span, message.into()))
}

pub fn mistake<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::Mistake(span, message.into()))
}

impl Error {
    /// The same error at other tokens.
    pub fn at(self, span: Span) -> Self {
        match self {
            Self::Unsupported(_, message) => Self::Unsupported(span, message),
            Self::Mistake(_, message) => Self::Mistake(span, message),
            missing => missing,
        }
    }
}

impl From<syn::Error> for Error {
    fn from(error: syn::Error) -> Self {
        Self::Unsupported(error.span(), error.to_string())
    }
}

impl From<Error> for syn::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported(span, text) | Error::Mistake(span, text) => Self::new(span, text),
            Error::Missing(Import { wanted, .. }) => {
                Self::new(wanted.span(), format!("`{wanted}` is in another module"))
            }
        }
    }
}
