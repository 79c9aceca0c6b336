//! A kernel that does next to nothing, so that its time is the cost of starting it.

use super::{Failure, Findings};
use crate::contest::Contest;
use kernlet::{Buffer, Device, Error};
use rayon::prelude::*;
use std::cell::RefCell;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn add(step: u32, counts: &mut [u32]) {
        let i = global_id().x;
        if i < counts.len() {
            counts[i] += step;
        }
    }
}

pub use kernels::add;

/// Units in a group.
pub const GROUP: usize = 64;
pub const STEP: u32 = 3;
/// Launches in one timed run.
pub const LAUNCHES: u32 = 4096;

/// A contest to add [`STEP`] to each of `len` counts, `launches` times.
pub fn contest<'a>(len: usize, launches: u32) -> Contest<'a, u32> {
    let before: Vec<u32> = (0..len as u32).collect();
    let after = before.iter().map(|count| count + STEP * launches).collect();
    Contest::new(before, after, <[u32]>::eq)
}

/// Enters a contender that writes the counts to a buffer, and leaves the rest to `work`.
pub fn enter<'a>(
    contest: &mut Contest<'a, u32>,
    device: &'a Device,
    len: usize,
    work: impl Fn(&mut Buffer<u32>, &mut [u32]) -> Result<(), Error> + 'a,
) -> Result<(), Error> {
    let buffer = RefCell::new(device.zeros(len)?);
    contest.enter("kernlet", device, move |counts| {
        let buffer = &mut *buffer.borrow_mut();
        device.write(buffer, counts)?;
        work(buffer, counts)
    });
    Ok(())
}

/// Makes [`LAUNCHES`] launches, and then reads the counts.
pub fn batch(device: &Device, buffer: &mut Buffer<u32>, counts: &mut [u32]) -> Result<(), Error> {
    for _ in 0..LAUNCHES {
        add(black_box(STEP), buffer).launch(device, counts.len())?;
    }
    device.read_into(buffer, counts)
}

#[inline(never)]
fn function(step: u32, counts: &mut [u32]) {
    counts.iter_mut().for_each(|count| *count += step);
}

/// `.run()` on one group, beside a call.
pub fn run(_: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    let mut contest = contest(GROUP, 1);
    contest.enter("kernlet", "on slices", |counts| {
        let len = counts.len();
        add(black_box(STEP), counts).run(len)
    });
    contest.peer("function", "not inlined", |counts| function(black_box(STEP), counts));
    Ok(findings.compare(contest.run()?, 1, &["function"])?)
}

/// A launch of one group for each core, beside a parallel loop of one item for each.
pub fn cpu_launch(device: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    let len = GROUP * rayon::current_num_threads();
    let loops = |counts: &mut [u32]| {
        for _ in 0..LAUNCHES {
            counts.par_chunks_mut(GROUP).for_each(|item| function(black_box(STEP), item));
        }
    };
    let mut contest = contest(len, LAUNCHES);
    enter(&mut contest, device, len, |buffer, counts| batch(device, buffer, counts))?;
    contest.peer("rayon", "called from the program's thread", loops);
    // A program that can move into rayon's pool is spared sleeping in each loop.
    contest.peer("rayon_inside", "called from one of its own threads", move |counts| {
        rayon::scope(|_| loops(counts));
    });
    Ok(findings.compare(contest.run()?, LAUNCHES, &["rayon", "rayon_inside"])?)
}
