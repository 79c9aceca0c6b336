//! Checking one launch, with each size of subgroup.

use crate::code::Program;
use crate::compare::Outputs;
use crate::machine::{Bytes, Machine, Mode};
use crate::{Checks, Report, Witness};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// A kernel, with all but its slice arguments.
#[derive(Debug)]
pub struct Launch<'a> {
    /// The kernel's name.
    pub kernel: &'static str,
    /// Its code.
    pub program: Program<'static>,
    /// What its prints call.
    pub printers: &'a [fn(&[u32])],
    /// Units in a group, along x, y and z.
    pub group: [u32; 3],
    /// Groups along x, y and z.
    pub groups: [u32; 3],
    /// The arguments that are not slices.
    pub words: &'a [u32],
    /// The bytes in an element of each slice argument.
    pub element_sizes: &'a [u32],
    /// What to look for.
    pub checks: Checks,
}

/// The bytes of a slice argument.
#[derive(Debug)]
pub enum Argument<'a> {
    /// The kernel only reads them.
    Input(&'a [u8]),
    /// It may write them.
    Output(&'a mut [u8]),
}

/// Why a launch failed.
#[derive(Debug)]
pub enum Stop {
    /// A unit faulted at the site with this number.
    Fault(u32, Witness),
    /// The kernel has a bug.
    Bug(Box<Report>),
    /// The checker could not get this many bytes.
    OutOfMemory(u64),
}

impl Launch<'_> {
    /// Runs every group, or stops at the first bug.
    ///
    /// # Errors
    /// The first fault or bug.
    pub fn run(&self, arguments: Vec<Argument<'_>>) -> Result<(), Stop> {
        let lend = |argument| match argument {
            Argument::Input(bytes) => Bytes::Fixed(bytes),
            Argument::Output(bytes) => Bytes::Lent(bytes),
        };
        let arguments: Vec<_> = arguments.into_iter().map(lend).collect();
        let sizes = self.checks.sizes(self.program.least_subgroup);
        let mode = |size| Mode { size, prints: false, is_nudged: false };
        let first = Mode { prints: true, ..mode(sizes[0]) };
        if sizes.len() == 1 || !self.sees_subgroups() {
            return Machine::new(self, arguments, first)?.run().map(drop);
        }

        let before = copy(&arguments)?;
        let again = |mode| Machine::new(self, copy(&before)?, mode)?.run();
        let kept = Machine::new(self, arguments, first)?.run()?;
        // How far rounding can move each memory. A run that the nudges derail says nothing.
        let noise = |plain: &Outputs<'_>| {
            let nudged = again(Mode { is_nudged: true, ..mode(plain.size) });
            nudged.map_or(Vec::new(), |nudged| plain.distances(&nudged))
        };
        let mut kept_noise = None;
        for &size in &sizes[1..] {
            let other = again(mode(size))?;
            if kept.disagreement(&other, [&[], &[]]).is_none() {
                continue;
            }
            let noises = [&kept_noise.get_or_insert_with(|| noise(&kept))[..], &noise(&other)];
            if let Some(bug) = kept.disagreement(&other, noises) {
                let report = Report { kernel: self.kernel, bug, subgroup_size: None };
                return Err(Stop::Bug(report.into()));
            }
        }
        Ok(())
    }

    pub(crate) fn sees_subgroups(&self) -> bool {
        self.program.ops.iter().any(|op| op.code.sees_subgroups())
    }
}

/// The same arguments, with outputs of their own.
fn copy<'a>(arguments: &[Bytes<'a>]) -> Result<Vec<Bytes<'a>>, Stop> {
    let copy = |bytes: &Bytes<'a>| match *bytes {
        Bytes::Fixed(bytes) => Ok(Bytes::Fixed(bytes)),
        _ => Bytes::zeroed(bytes.get().len() as u64).map(|mut copy| {
            copy.get_mut().copy_from_slice(bytes.get());
            copy
        }),
    };
    arguments.iter().map(copy).collect()
}
