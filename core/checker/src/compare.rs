//! Whether two runs of a launch agree.
//!
//! A sum of floats rounds differently with each size of subgroup, and where its terms cancel, no
//! fixed tolerance covers that. So when runs differ, each is made again with every inexact sum
//! nudged upward. What that does to the outputs is how much rounding can excuse.

use crate::code::Type;
use crate::machine::{Bank, Clock, Stamp, number};
use crate::{Bug, Launch};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

/// What a run has left in the slice arguments.
pub(crate) struct Outputs<'a> {
    pub launch: &'a Launch<'a>,
    /// Lanes in a subgroup.
    pub size: u32,
    pub banks: Vec<Bank<'a>>,
    pub clock: Clock,
}

/// A scalar that two runs leave with different bits.
struct Difference<'a> {
    memory: usize,
    ty: Type,
    offset: usize,
    bits: [u64; 2],
    /// A store to it, and the clock of that run.
    store: (Stamp, &'a Clock),
}

impl Difference<'_> {
    fn distance(&self) -> f64 {
        let [a, b] = self.bits.map(|bits| number(self.ty, bits));
        match a - b {
            // Two large integers may be one `f64`.
            gap if !self.ty.is_float() => gap.abs().max(1.0),
            _ if a == b || a.is_nan() && b.is_nan() => 0.0,
            gap if gap.is_nan() => f64::INFINITY,
            gap => gap.abs(),
        }
    }

    /// The distance that any rounding is allowed.
    fn slack(&self) -> f64 {
        let part = match self.ty {
            Type::F16 => 2.0 / 1024.0,
            Type::F32 => 64.0 * f64::from(f32::EPSILON),
            Type::F64 => 64.0 * f64::EPSILON,
            _ => 0.0,
        };
        let [a, b] = self.bits.map(|bits| number(self.ty, bits).abs());
        if a.max(b).is_finite() { part * a.max(b) } else { 0.0 }
    }

    fn show(&self, bits: u64) -> String {
        let spare = 64 - 8 * self.ty.size();
        match self.ty {
            Type::F64 => format!("{:?}", number(self.ty, bits)),
            ty if ty.is_float() => format!("{:?}", number(ty, bits) as f32),
            ty if ty.is_signed() => format!("{}", ((bits << spare) as i64) >> spare),
            _ => format!("{bits}"),
        }
    }
}

impl Outputs<'_> {
    fn differences<'s>(&'s self, other: &'s Outputs<'s>) -> impl Iterator<Item = Difference<'s>> {
        let program = &self.launch.program;
        let pairs = self.banks.iter().zip(&other.banks);
        let changed = pairs.filter(|(a, b)| a.is_written() && a.bytes.get() != b.bytes.get());
        changed.flat_map(move |(a, b)| {
            let ours = a.stores().map(|(offset, stamp)| (offset, (stamp, &self.clock)));
            let theirs = b.stores().map(|(offset, stamp)| (offset, (stamp, &other.clock)));
            ours.chain(theirs).filter_map(move |(offset, store)| {
                let memory = program.ops[store.0.op()].extra as usize;
                let ty = program.memories[memory].ty;
                let bits = [a.read(offset, ty), b.read(offset, ty)];
                (bits[0] != bits[1]).then_some(Difference { memory, ty, offset, bits, store })
            })
        })
    }

    /// For each memory, the greatest distance between a scalar here and there.
    pub fn distances(&self, other: &Outputs<'_>) -> Vec<f64> {
        let mut greatest = vec![0.0f64; self.launch.program.memories.len()];
        for it in self.differences(other) {
            greatest[it.memory] = greatest[it.memory].max(it.distance());
        }
        greatest
    }

    /// The first difference that is too great for the `noises` of the two runs.
    pub fn disagreement(&self, other: &Outputs<'_>, noises: [&[f64]; 2]) -> Option<Bug> {
        let noise = |memory| noises.iter().filter_map(|it| it.get(memory)).sum::<f64>();
        let mut differences = self.differences(other);
        let it = differences.find(|it| it.distance() > it.slack() + 2.0 * noise(it.memory))?;
        Some(Bug::SubgroupSize {
            element: self.launch.element(it.memory, it.offset),
            sizes: [self.size, other.size],
            values: it.bits.map(|bits| it.show(bits)),
            at: self.launch.step(it.store.1, it.store.0),
        })
    }
}
