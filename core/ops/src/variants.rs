//! The ways that an operation can do its work.

use crate::Element;
#[cfg(feature = "device")]
use kernlet_runtime::tune::Tuner;

/// Named variants for [`Target::choose`](crate::Target::choose). A device tunes among them. The
/// first that fits is the default, and the reference that the others must agree with.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Variants {
    name: &'static str,
    names: &'static [&'static str],
    #[cfg(feature = "device")]
    pub(crate) tuner: Tuner,
}

#[cfg_attr(not(feature = "device"), allow(unused, clippy::extra_unused_type_parameters))]
impl Variants {
    /// Variants that must give the same bytes.
    pub const fn new(name: &'static str, names: &'static [&'static str]) -> Self {
        Self {
            name,
            names,
            #[cfg(feature = "device")]
            tuner: Tuner::new(name, names),
        }
    }

    /// Lets an output of floats be off by this part of its largest element.
    pub const fn within<T: Element>(mut self, part: f32) -> Self {
        #[cfg(feature = "device")]
        (self.tuner = self.tuner.tolerance::<T>(0.0, 0.0).overall(part));
        self
    }

    /// Tunes apart for each value of the first `count` numbers of the shape, and not only for each
    /// power of two.
    pub const fn exact(mut self, count: usize) -> Self {
        #[cfg(feature = "device")]
        (self.tuner = self.tuner.exact(count));
        self
    }

    /// The operation's name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The name of each variant.
    pub const fn names(&self) -> &'static [&'static str] {
        self.names
    }
}
