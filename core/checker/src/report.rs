//! What the checker finds.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

/// The first bug that was found in a launch, which `Error::Check` holds. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Report {
    /// The kernel's name.
    pub kernel: &'static str,
    /// What is wrong.
    pub bug: Bug,
    /// The size of a subgroup in the run that showed it, if the kernel uses subgroups.
    pub subgroup_size: Option<u32>,
}

/// What is wrong with a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bug {
    /// Two units use one element, in a way that no barrier would mend: they are in different
    /// groups and one writes it, or both write it.
    #[non_exhaustive]
    Race {
        /// The element.
        element: Element,
        /// The access that the checker ran first. Another device may not.
        first: Access,
        /// The other.
        second: Access,
    },
    /// A race in which one unit reads what another of its group writes, with no barrier between.
    #[non_exhaustive]
    MissingBarrier {
        /// The element.
        element: Element,
        /// The access that the checker ran first.
        first: Access,
        /// The other.
        second: Access,
    },
    /// A unit of a shader goes past a barrier that others of its group wait at, and then waits at a
    /// barrier itself.
    #[non_exhaustive]
    SkippedBarrier {
        /// The unit, and the barrier that it missed.
        at: Step,
    },
    /// An element's value after the launch differs with the size of a subgroup, by more than
    /// rounding explains.
    #[non_exhaustive]
    SubgroupSize {
        /// The element.
        element: Element,
        /// Two sizes.
        sizes: [u32; 2],
        /// Its value with each.
        values: [String; 2],
        /// A store to it.
        at: Step,
    },
    /// An index in `unsafe` code or in a shader is outside its array. Any other index faults.
    #[non_exhaustive]
    OutOfBounds {
        /// The argument or array.
        array: &'static str,
        /// The index, or an end of a range.
        index: u32,
        /// The length that it should be within.
        len: u32,
        /// Who used it.
        at: Step,
        /// Whether it is in a shader, where a read gives zero and a write is dropped.
        is_defined: bool,
    },
    /// The launch's first NaN.
    #[non_exhaustive]
    Nan {
        /// Who computed, read or wrote it.
        at: Step,
        /// Where it was read from or written to, unless it was computed.
        element: Option<Element>,
    },
    /// A loop goes round with nothing changing, so it would never end.
    #[non_exhaustive]
    EndlessLoop {
        /// A unit that is in it, and the loop.
        at: Step,
    },
}

/// An element of a slice argument or of group memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Element {
    /// The name of the argument or variable.
    pub array: &'static str,
    /// Its index. Nested arrays in group memory give one for each, and a lone number gives none.
    pub index: Vec<u32>,
    /// If an argument's elements hold several numbers, the byte at which this one starts.
    pub byte: Option<u32>,
}

/// A unit, at a line of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Step {
    /// The unit.
    pub unit: Unit,
    /// The source file.
    pub file: &'static str,
    /// The source line.
    pub line: u32,
}

/// A read or a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    /// Who made it, and where.
    pub at: Step,
    /// Whether it is a write.
    pub is_write: bool,
}

/// One unit of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Its `global_id()`.
    pub global: [u32; 3],
    /// Its `group_id()`.
    pub group: [u32; 3],
    /// Its `local_id()`.
    pub local: [u32; 3],
    /// How many axes the grid has, leaving out the last if they have one unit.
    pub(crate) axes: u8,
}

/// What the checker saw of a fault, which `Fault::witness` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Witness {
    /// The first unit that faulted.
    pub unit: Unit,
    /// For an index, it and the length that it should be within.
    pub index: Option<(u32, u32)>,
    /// As in a [`Report`].
    pub subgroup_size: Option<u32>,
}

impl Display for Unit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let show = |[x, y, z]: [u32; 3]| {
            fmt::from_fn(move |f| match self.axes {
                1 => write!(f, "{x}"),
                2 => write!(f, "[{x}, {y}]"),
                _ => write!(f, "[{x}, {y}, {z}]"),
            })
        };
        let [global, group, local] = [self.global, self.group, self.local].map(show);
        write!(f, "unit {global} (group {group}, local {local})")
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.array)?;
        self.index.iter().try_for_each(|index| write!(f, "[{index}]"))
    }
}

impl Element {
    /// As part of a sentence.
    fn quoted(&self) -> impl Display {
        fmt::from_fn(move |f| match self.byte {
            Some(byte) => write!(f, "the number at byte {byte} of `{self}`"),
            None => write!(f, "`{self}`"),
        })
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}:{}", self.unit, self.file, self.line)
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} by {}", if self.is_write { "written" } else { "read" }, self.at)
    }
}

impl Display for Witness {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "in {}", self.unit)?;
        if let Some((index, len)) = self.index {
            write!(f, ", where the index is {index} and the length is {len}")?;
        }
        self.subgroup_size.map_or(Ok(()), |size| write!(f, ", with a subgroup size of {size}"))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`", self.kernel)?;
        if let Some(size) = self.subgroup_size {
            write!(f, ", with a subgroup size of {size}")?;
        }
        write!(f, ": {}", self.bug)
    }
}

impl core::error::Error for Report {}

impl Display for Bug {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Race { element, first, second } => {
                let (between, advice) = match first.at.unit.group == second.at.unit.group {
                    true => ("within a group", "or put a barrier between the writes"),
                    false => ("between groups", "or use two launches"),
                };
                write!(
                    f,
                    "data race {between}: {} is {first}, and {second}. \
                     Give each unit an element of its own, make it atomic, {advice}.",
                    element.quoted()
                )
            }
            Self::MissingBarrier { element, first, second } => write!(
                f,
                "missing barrier: {} is {first}, and {second}. \
                 With no barrier between the two, that is a data race within a group.",
                element.quoted()
            ),
            Self::SkippedBarrier { at: Step { unit, file, line } } => write!(
                f,
                "missing barrier: {unit} skips the one at {file}:{line} that others of its group \
                 wait at, and then waits at a barrier itself. Move it out of the condition."
            ),
            Self::SubgroupSize { element, sizes: [m, n], values: [a, b], at } => write!(
                f,
                "a result depends on the subgroup size: {} is {a} with {m} lanes, and {b} with \
                 {n}. It is written by {at}.",
                element.quoted()
            ),
            Self::OutOfBounds { array, index, len, at, is_defined } => {
                write!(
                    f,
                    "index {index} is out of bounds of `{array}`, of length {len}, in {at}."
                )?;
                let advice = " If the shader relies on that, use the option `allow-shader-bounds`.";
                f.write_str(if *is_defined { advice } else { "" })
            }
            Self::Nan { at, element: None } => write!(f, "the first NaN is computed by {at}"),
            Self::Nan { at, element: Some(element) } => {
                write!(f, "the first NaN is {}, as used by {at}", element.quoted())
            }
            Self::EndlessLoop { at } => write!(
                f,
                "endless loop: {at} goes round with nothing changing. If it waits for another \
                 unit, no device promises to run that one meanwhile."
            ),
        }
    }
}
