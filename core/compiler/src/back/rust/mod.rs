//! The native back end: Rust that runs neighbouring units on SIMD lanes.
//!
//! The kernel is cut at its barriers into *regions*, and each region becomes a loop over the
//! group's *batches* of neighbouring units. A region is written twice. The *fast* version runs a
//! whole wide batch, and guesses that no check fails and that indices do not wrap or clamp. When a
//! guess is wrong it gives up before it has done anything that cannot be done again, and the
//! *general* version runs those units one register at a time, under a mask.
//!
//! The passes, in order: [`arrange`], [`fuse`], [`exits`], [`confine`], [`split`], [`spill`],
//! [`scratch`], [`steady`], [`speculate`], [`width`] and [`rows`]. Then [`frame`] and [`region`]
//! write the loops over groups and batches, and [`control`], [`value`], [`guess`], [`window`],
//! [`access`] and [`fields`] write what is in them.
//!
//! For a processor without SIMD, [`serial`] writes most kernels in another way.

mod access;
mod arrange;
mod confine;
mod control;
mod exits;
mod fields;
mod frame;
mod fuse;
mod guess;
mod region;
mod rows;
mod scratch;
mod serial;
mod speculate;
mod spill;
mod split;
mod steady;
mod value;
mod width;
mod window;
mod writer;

use crate::HashMap;
use crate::ir::{Kernel, Label, MemoryId, Stmt, Value};
use crate::passes::liveness::{At, Liveness};
use crate::passes::shape::Shapes;
use std::collections::BTreeSet;

/// A kernel as Rust source.
#[derive(Debug)]
pub struct Native {
    /// Items that define `Native`, the kernel's body.
    pub code: String,
    /// Items to take their place on a processor without SIMD.
    pub serial: Option<String>,
    /// A constant expression for the bytes of scratch memory that it needs.
    pub scratch: String,
}

/// Everything that is decided about a kernel before any of it is written.
struct Plan<'a> {
    kernel: &'a Kernel,
    live: &'a Liveness,
    /// Whether batches run along x across groups, because the kernel cannot tell them apart.
    strips: bool,
    /// Whether regions have a fast version. A subgroup is one register, so its users cannot. Nor
    /// can a kernel that prints, since a batch that starts again would print twice.
    speculates: bool,
    regions: split::Regions,
    scratch: scratch::Layout,
    width: width::Width,
    /// The shapes across a group.
    group: Shapes,
    /// The shapes in the general version.
    general: Shapes,
    /// The shapes in the fast version.
    fast: Shapes,
    /// The shapes that values are likely to have nearly everywhere.
    likely: Shapes,
    steady: steady::Steady,
    restarts: speculate::Restarts,
    /// How many rows a batch spans, in the regions where that is more than one.
    rows: HashMap<Label, u32>,
    /// The group memory that the first region writes whole before anything reads it.
    filled: BTreeSet<MemoryId>,
}

impl Plan<'_> {
    /// Whether `value` is computed outside the regions, once for the group.
    fn is_of_group(&self, value: Value) -> bool {
        value.constant().is_none() && !self.steady.local.contains(&value)
    }

    /// Whether the fast version settles this statement before a run of batches.
    fn is_steady(&self, stmt: &Stmt) -> bool {
        self.steady.guards(stmt, &self.fast).is_some()
    }

    /// Whether the fast version can give up at this statement, in the middle of a batch.
    fn gives_up(&self, stmt: &Stmt) -> bool {
        let guessed = matches!(stmt, Stmt::Let(value, _) if self.fast.guessed.contains(value));
        (guessed || self.restarts.checks.contains(&(stmt as At))) && !self.is_steady(stmt)
    }

    /// Whether a unit can fault at this statement in a batch that began full, and the batch go on.
    fn faults(&self, stmt: &Stmt) -> bool {
        let is_guessed = || self.speculates && (self.is_steady(stmt) || self.gives_up(stmt));
        matches!(stmt, Stmt::Check(..)) && !is_guessed()
    }

    fn is_region(&self, stmt: &Stmt) -> bool {
        stmt.label().is_some_and(|label| self.regions.contains_key(&label))
    }
}

/// Writes the native code of a kernel that has been through the passes.
pub fn emit(kernel: &Kernel) -> Native {
    let (mut kernel, strips) = arrange::run(kernel.clone());
    let speculates = !kernel.uses_subgroups() && !kernel.prints();
    let serial = strips.then(|| serial::write(&kernel)).flatten();
    fuse::run(&mut kernel);
    let (kernel, mut regions) = split::run(confine::run(exits::run(kernel)));
    let kernel = spill::run(kernel, &mut regions);
    let (kernel, scratch) = scratch::run(kernel, &regions);

    let (kernel, live) =
        (&kernel, &Liveness::keeping(&kernel.body, regions.values().flatten().copied()));
    let general = Shapes::across_batch(kernel, live, &|_, _, _| None);
    let likely = Shapes::across_batch(kernel, live, &speculate::likely);
    let steady = steady::Steady::find(kernel, &regions, strips);
    let restarts = speculate::Restarts::find(kernel, &regions, &scratch);
    let width = width::choose(kernel, live, &likely, strips, &scratch);
    let fast = speculate::shapes(kernel, live, &general, &steady, &restarts, width.lanes);
    let group = Shapes::across_group(kernel, live);
    let rows = HashMap::default();
    let filled = BTreeSet::new();
    let mut plan = Plan {
        kernel,
        live,
        strips,
        speculates,
        regions,
        scratch,
        width,
        group,
        general,
        fast,
        likely,
        steady,
        restarts,
        rows,
        filled,
    };
    plan.filled = scratch::filled(&plan);
    if speculates {
        rows::choose(&mut plan);
    } else {
        plan.width = width::Width { quads: kernel.imported, ..width::Width::even(width.lanes, 1) };
    }
    Native { code: frame::write(&plan), serial, scratch: plan.scratch.size(plan.width) }
}
