//! How a case fails. It returns rather than panics, so that firmware can go on to the next.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Debug};
use core::panic::Location;
use kernlet::Error;

/// What a case, or a step of one, returns.
pub type Outcome<T = ()> = Result<T, Failure>;

/// A wrong result, or an error that the case did not expect.
#[derive(Debug)]
pub struct Failure {
    message: String,
    error: Option<Box<Error>>,
    location: &'static Location<'static>,
}

impl Failure {
    /// A failure at the caller's line.
    #[track_caller]
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), error: None, location: Location::caller() }
    }

    /// Says what the case was doing.
    #[cold]
    #[inline(never)]
    pub fn within(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// The error behind it, if Kernlet reported one.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_deref()
    }
}

impl From<Error> for Failure {
    #[track_caller]
    #[inline(never)]
    fn from(error: Error) -> Self {
        let failure = Self::new(&error);
        Self { error: Some(Box::new(error)), ..failure }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message, self.location)
    }
}

/// Fails with the message unless `condition` is true.
#[track_caller]
pub fn ensure(condition: bool, message: fmt::Arguments<'_>) -> Outcome {
    if condition { Ok(()) } else { Err(Failure::new(message)) }
}

/// Fails unless the elements are equal. One NaN is as good as another.
#[track_caller]
pub fn same<T: PartialEq + Debug>(got: &[T], want: &[T]) -> Outcome {
    let is_nan = |value: &T| value.ne(value);
    let differs = |i: usize| got[i] != want[i] && !(is_nan(&got[i]) && is_nan(&want[i]));
    none_differ(got.len(), want.len(), &differs, &|i| (&got[i], &want[i]))
}

/// The part of [`same`] that is compiled once for all types.
#[track_caller]
#[inline(never)]
fn none_differ<'a>(
    len: usize,
    wanted: usize,
    differs: &dyn Fn(usize) -> bool,
    pair: &dyn Fn(usize) -> (&'a dyn Debug, &'a dyn Debug),
) -> Outcome {
    ensure(len == wanted, format_args!("got {len} elements, not {wanted}"))?;
    let wrong = || (0..len).filter(|&i| differs(i));
    let describe = |i: usize| format!("[{i}] is {:?}, not {:?}", pair(i).0, pair(i).1);
    let (count, first) = (wrong().count(), wrong().take(6).map(describe).collect::<Vec<_>>());
    ensure(count == 0, format_args!("{count} of {len} are wrong: {}", first.join("; ")))
}
