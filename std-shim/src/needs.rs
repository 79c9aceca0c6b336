//! What a program requires of a device.

use crate::Properties;

/// Requirements for [`best_with`](crate::best_with). [`Needs::new`] has none.
///
/// ```
/// let device = kernlet::best_with(kernlet::Needs::new().f64().buffer_bytes(1 << 30))?;
/// assert!(device.properties().has_f64);
/// # Ok::<(), kernlet::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Needs {
    f64: bool,
    i64: bool,
    subgroups: bool,
    pub(crate) buffer_bytes: u64,
}

impl Needs {
    /// No requirements.
    pub fn new() -> Self {
        Self::default()
    }

    /// Kernels must be able to use `f64`.
    pub fn f64(self) -> Self {
        Self { f64: true, ..self }
    }

    /// Kernels must be able to use `i64` and `u64`.
    pub fn i64(self) -> Self {
        Self { i64: true, ..self }
    }

    /// Kernels must be able to use subgroup operations.
    pub fn subgroups(self) -> Self {
        Self { subgroups: true, ..self }
    }

    /// The device's limits must allow a buffer of this size, passed whole to a kernel. That does
    /// not promise that it has the memory free.
    pub fn buffer_bytes(self, buffer_bytes: u64) -> Self {
        Self { buffer_bytes, ..self }
    }

    /// Whether a device with these properties meets them.
    pub fn are_met_by(&self, properties: &Properties) -> bool {
        self.lack(properties).is_none()
    }

    /// The first that is not met, as it follows "lacks".
    pub(crate) fn lack(&self, properties: &Properties) -> Option<&'static str> {
        let lacks = [
            (self.f64 && !properties.has_f64, "`f64`"),
            (self.i64 && !properties.has_i64, "64-bit integers"),
            (self.subgroups && !properties.has_subgroups, "subgroup operations"),
            (self.buffer_bytes > properties.max_binding_bytes, "buffers of the size required"),
        ];
        lacks.into_iter().find_map(|(is_lacking, what)| is_lacking.then_some(what))
    }
}
