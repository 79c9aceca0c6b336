//! What happens where Rust would panic.

use crate::harness::room::size;
use crate::harness::values::{below, blank, noise, table, untouched};
use crate::harness::{Data, Outcome, Target, ensure, same};
use alloc::{format, vec};
use kernlet::Error;
use kernlet::FaultKind::{self, Assertion, DivisionByZero, OutOfBounds, Overflow};

cases![
    store_past_the_end,
    contiguous_load,
    uniform_load,
    gather,
    scatter,
    atomic,
    index_that_wraps,
    unused_load,
    local_array,
    group_memory,
    slice_range,
    division,
    assertions,
    endless_loop,
    in_a_subgroups_loop,
    before_a_barrier,
    barrier_loop_that_waits_for_the_unit,
    inactive_units_do_not_fault,
    next_launch_is_clean,
];

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn second(y: &mut [u32]) {
        y[1] = 7;
    }

    #[kernel(group = 64)]
    pub fn copy(x: &[u32], shift: usize, before: &mut [u32], y: &mut [u32]) {
        let i = global_id().x;
        before[i] += 1;
        let value = x[i + shift];
        y[i] = value;
        before[i] += 10;
    }

    #[kernel(group = 64)]
    pub fn uniform(x: &[u32], at: usize, from: usize, y: &mut [u32]) {
        let i = global_id().x;
        let mut value = 1;
        if i >= from {
            value = x[at];
        }
        y[i] = value;
    }

    #[kernel(group = 100)]
    pub fn lookup(x: &[u32], at: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = x[at[i] as usize];
    }

    #[kernel(group = 32)]
    pub fn place(at: &[u32], y: &mut [u8]) {
        let i = global_id().x;
        y[at[i] as usize] = i as u8;
    }

    #[kernel(group = 64)]
    pub fn tally(at: &[u32], bins: &mut [Atomic<u32>]) {
        bins[at[global_id().x] as usize].fetch_add(1);
        bins[0].fetch_add(1000);
    }

    #[kernel(group = 64)]
    pub fn unused(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let _ignored = x[i];
        y[i] = 1;
    }

    #[kernel(group = 16)]
    pub fn local(at: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let mut rows = [[1u32; 4]; 3];
        rows[0][at[i] as usize] = 2;
        y[i] = rows[0][3] + 10 * rows[1][0];
    }

    #[kernel(group = 16)]
    pub fn tile(shift: usize, y: &mut [u32]) {
        let mut cells = shared::<[u32; 16]>();
        let l = local_id().x;
        cells[l + shift] = l as u32 + 1;
        barrier();
        y[global_id().x] = cells[l];
    }

    #[kernel(group = 8)]
    pub fn window(x: &[u32], from: usize, to: usize, at: usize, y: &mut [u32]) {
        let part = &x[from..to];
        y[global_id().x] = part[at];
    }

    #[kernel(group = 64)]
    pub fn divide(a: &[i32], b: &[i32], remainder: bool, y: &mut [u32]) {
        let i = global_id().x;
        if remainder {
            y[i] = (a[i] % b[i]) as u32;
        } else {
            y[i] = (a[i] / b[i]) as u32;
        }
    }

    #[kernel(group = 64)]
    pub fn insist(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        assert!(x[i] != 1, "one is not allowed");
        y[i] = checked(x[i]);
    }

    fn checked(value: u32) -> u32 {
        if value == 2 {
            panic!("two is not allowed");
        }
        value.clamp(value % 4, 2)
    }

    /// # Safety
    /// `y` must have an element for each unit.
    #[kernel(group = 64)]
    pub unsafe fn climb(x: &[u32], rounds: usize, y: &mut [u32]) {
        let (i, mut sum) = (global_id().x, 0);
        for round in 0..rounds {
            // SAFETY: the caller's promise.
            unsafe { *y.get_unchecked_mut(i) = sum + subgroup_min(round as u32) };
            sum += x[i + round];
        }
    }

    #[kernel(group = 64)]
    pub fn search(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let mut at = i;
        while x[at] != 1 {
            at += 1;
        }
        y[i] = at as u32;
    }

    #[kernel(group = 100)]
    pub fn rotate(x: &[u32], y: &mut [u32]) {
        let mut cells = shared::<[u32; 100]>();
        let (i, l) = (global_id().x, local_id().x);
        let mut value = x[i];
        for _ in 0..2 {
            cells[l] = value;
            barrier();
            value = cells[(l + 1) % 100];
            barrier();
        }
        y[i] = value;
    }

    #[kernel(group = 32)]
    pub fn wait(x: &[u32], y: &mut [u32]) {
        let mut flag = shared::<u32>();
        loop {
            if local_id().x == 5 {
                flag = x[group_id().x] | 1;
            }
            barrier();
            if group_max(flag) != 0 {
                break;
            }
        }
        y[global_id().x] = flag;
    }
}

#[kernlet_twin::twin]
#[kernlet::kernels]
mod guarded {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn careful(x: &[u32], at: &[u32], none: &[u32], zero: u32, y: &mut [u32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (j, v) = (at[i] as usize, x[i] as i32 - 2);
        y[i] = if j < x.len() { x[j] } else { 0 };
        y[i] += if v != 0 && v != -1 { (i32::MIN / v + 100 % v) as u32 } else { 1 };
        if j >= x.len() || x[j] > 1 {
            y[i] += 2;
        }
        // No unit takes this branch, and nothing in it depends on the unit.
        if x[i] > 100 {
            y[i] = none[0] + 7 / zero;
            assert!(zero != 0);
        }
        for k in 0..none.len() {
            y[i] += none[k] + none[3] / zero;
        }
        // Units leave one by one, just before their index would be too large.
        let mut k = i;
        while k < x.len() && x[k] != 0 {
            k += 1;
        }
        y[i] += k as u32;
    }
}

/// The fault that a launch must end in.
#[derive(Clone, Copy)]
struct Site {
    kernel: &'static str,
    /// The line is the first one with this text, from the kernel's own on.
    text: &'static str,
    kind: FaultKind,
    subject: Option<&'static str>,
}

impl Site {
    fn index(kernel: &'static str, text: &'static str, subject: &'static str) -> Self {
        Self { kernel, text, kind: OutOfBounds, subject: Some(subject) }
    }

    fn line(self) -> u32 {
        let heading = format!(" fn {}(", self.kernel);
        let lines = include_str!("faults.rs").lines().zip(1..);
        let mut lines = lines.skip_while(|(line, _)| !line.contains(&heading));
        lines.find(|(line, _)| line.contains(self.text)).expect("the text is in the kernel").1
    }

    /// Fails unless the launch, or reading its output, gives this fault. On slices the output must
    /// also be `want`: a device does not hand out a spoiled buffer.
    #[track_caller]
    fn ends<T>(self, t: &Target, launch: Result<(), Error>, y: &Data<T>, want: &[T]) -> Outcome
    where
        T: kernlet::Pod + PartialEq + core::fmt::Debug,
    {
        let (fault, read) = (y.fault(launch)?, y.read());
        let (got, wanted) = ((fault.kernel, fault.kind), (self.kernel, self.kind));
        let subject = self.subject.unwrap_or(fault.subject);
        same(&[(got, fault.line, fault.subject)], &[(wanted, self.line(), subject)])?;
        ensure(fault.file.ends_with("faults.rs"), format_args!("the file is {}", fault.file))?;
        match t {
            Target::Slices(_) => same(&read?, want),
            _ => ensure(read.is_err(), format_args!("a spoiled buffer was read")),
        }
    }
}

/// An output in which the units that give `None` stored nothing.
fn stored(len: usize, value: impl Fn(usize) -> Option<u32>) -> vec::Vec<u32> {
    table(len, |i| value(i).unwrap_or_else(untouched))
}

fn store_past_the_end(t: &Target) -> Outcome {
    let (left, mut y, right) = (t.upload(&[1u32]), t.upload(&[2]), t.upload(&[3u32]));
    let launch = t.run(kernels::second(&mut y), 1);
    Site::index("second", "y[1]", "y").ends(t, launch, &y, &[2])?;
    left.holds(&[1])?;
    right.holds(&[3])?;

    for len in [0, 1, 63, 64, 100, 127] {
        let (x, mut before, mut y) = (noise(128, 1), t.blank(128), t.blank(len));
        let launch = t.run(kernels::copy(&t.upload(&x), 0, &mut before, &mut y), 128);
        let want = table(128, |i| untouched::<u32>() + if i < len { 11 } else { 1 });
        Site::index("copy", "y[i]", "y").ends(t, launch.clone(), &before, &want)?;
        Site::index("copy", "y[i]", "y").ends(t, launch, &y, &x[..len])?;
    }
    Ok(())
}

/// Copies `len` values from `shift` on, which is too few for the 192 units.
fn short_copy(t: &Target, len: usize, shift: u32) -> Outcome {
    let (x, mut before, mut y) = (noise(len, 1), t.upload(&[0; 192]), t.blank(192));
    let launch = t.run(kernels::copy(&t.upload(&x), shift as usize, &mut before, &mut y), 192);
    let value = |i: usize| x.get(shift.wrapping_add(i as u32) as usize).copied();
    let site = Site::index("copy", "x[i + shift]", "x");
    site.ends(t, launch.clone(), &y, &stored(192, value))?;
    site.ends(t, launch, &before, &table(192, |i| if value(i).is_some() { 11 } else { 1 }))
}

fn contiguous_load(t: &Target) -> Outcome {
    let inputs = [(0, 0), (1, 0), (64, 0), (65, 0), (191, 0), (192, 1), (200, 77), (200, 5000)];
    inputs.into_iter().try_for_each(|(len, shift)| short_copy(t, len, shift))
}

/// As with `i - 1`: the first units' indices are huge, and the rest are in bounds.
fn index_that_wraps(t: &Target) -> Outcome {
    let shifts = [-1, -7, -64, -100, i32::MIN, 1 << 30];
    shifts.into_iter().try_for_each(|shift| short_copy(t, 192, shift as u32))
}

fn uniform_load(t: &Target) -> Outcome {
    for (at, from) in [(3, 0), (3, 127), (4, 70), (1 << 30, 64), (u32::MAX as usize, 1)] {
        let mut y = t.blank(128);
        let launch = t.run(kernels::uniform(&t.upload(&[5; 3]), at, from, &mut y), 128);
        let want = stored(128, |i| (i < from).then_some(1));
        Site::index("uniform", "x[at]", "x").ends(t, launch, &y, &want)?;
    }
    Ok(())
}

/// Indices just past 200 elements, and ones that become small if scaled or read as signed.
const STRAY: [u32; 6] = [200, 201, 1 << 30, (1 << 30) + 1, 1 << 31, u32::MAX];

fn gather(t: &Target) -> Outcome {
    let n = size(300, 200);
    for (unit, stray) in [0, 63, 64, 99, 100, n - 1].into_iter().zip(STRAY) {
        let (x, mut at, mut y) = (noise(200, 1), below(200, n, 2), t.blank(n));
        at[unit] = stray;
        let launch = t.run(kernels::lookup(&t.upload(&x), &t.upload(&at), &mut y), n);
        let want = stored(n, |i| x.get(at[i] as usize).copied());
        Site::index("lookup", "x[at[i]", "x").ends(t, launch, &y, &want)?;
    }
    Ok(())
}

fn scatter(t: &Target) -> Outcome {
    for (unit, stray) in [0, 1, 31, 32, 50, 95].into_iter().zip(STRAY) {
        let (mut at, mut y, mut want) =
            (table(96, |i| 199 - 2 * i as u32), t.blank(200), blank(200));
        at[unit] = stray;
        (0..96).filter(|&i| i != unit).for_each(|i| want[at[i] as usize] = i as u8);
        let launch = t.run(kernels::place(&t.upload(&at), &mut y), 96);
        Site::index("place", "y[at[i]", "y").ends(t, launch, &y, &want)?;
    }
    Ok(())
}

fn atomic(t: &Target) -> Outcome {
    let (at, mut bins) = (table(128, |i| if i == 70 { 2 } else { 1 }), t.upload(&[0, 0]));
    let launch = t.run(kernels::tally(&t.upload(&at), &mut bins), 128);
    Site::index("tally", "bins[at[", "bins").ends(t, launch, &bins, &[127_000, 127])
}

fn unused_load(t: &Target) -> Outcome {
    let mut y = t.blank(64);
    let launch = t.run(kernels::unused(&t.upload(&[0; 60]), &mut y), 64);
    Site::index("unused", "x[i]", "x").ends(t, launch, &y, &stored(64, |i| (i < 60).then_some(1)))
}

/// The bad index is inside the array as a whole, but outside its row.
fn local_array(t: &Target) -> Outcome {
    let (at, mut y) = (table(32, |i| (i % 5) as u32), t.blank(32));
    let launch = t.run(kernels::local(&t.upload(&at), &mut y), 32);
    let want = stored(32, |i| [11, 11, 11, 12].get(i % 5).copied());
    Site::index("local", "rows[0][at", "rows").ends(t, launch, &y, &want)
}

fn group_memory(t: &Target) -> Outcome {
    let mut y = t.blank(32);
    let launch = t.run(kernels::tile(2, &mut y), 32);
    let want = stored(32, |i| (i % 16 < 14).then(|| (i as u32 % 16).saturating_sub(1)));
    Site::index("tile", "cells[l + shift]", "cells").ends(t, launch, &y, &want)
}

fn slice_range(t: &Target) -> Outcome {
    let x = t.upload(&[10, 11, 12, 13]);
    for (from, to, at, text) in [(2, 5, 0, "&x["), (3, 2, 0, "&x["), (1, 3, 2, "part[at]")] {
        let mut y = t.blank(8);
        let launch = t.run(kernels::window(&x, from, to, at, &mut y), 8);
        Site::index("window", text, "x").ends(t, launch, &y, &blank(8))?;
    }
    let mut y = t.blank(8);
    t.run(kernels::window(&x, 1, 4, 2, &mut y), 8)?;
    y.holds(&[13; 8])
}

fn division(t: &Target) -> Outcome {
    for (remainder, text) in [(false, "a[i] / b[i]"), (true, "a[i] % b[i]")] {
        for (pair, kind) in [((7, 0), DivisionByZero), ((i32::MIN, -1), Overflow)] {
            let (mut a, mut b, mut y) = (noise(128, 1), vec![-3; 128], t.blank(128));
            (a[77], b[77]) = pair;
            let launch =
                t.run(kernels::divide(&t.upload(&a), &t.upload(&b), remainder, &mut y), 128);
            let operation = if remainder { i32::checked_rem } else { i32::checked_div };
            let want = stored(128, |i| Some(operation(a[i], b[i])? as u32));
            Site { kernel: "divide", text, kind, subject: None }.ends(t, launch, &y, &want)?;
        }
    }
    Ok(())
}

/// The last two are in a helper, and the last of all is `clamp` refusing its bounds.
fn assertions(t: &Target) -> Outcome {
    let sites = [
        (1, "assert!", Some("one is not allowed")),
        (2, "panic!", Some("two is not allowed")),
        (3, "value.clamp", None),
    ];
    for (bad, text, subject) in sites {
        let (x, mut y) = (table(64, |i| if i == 9 { bad } else { 8 }), t.blank(64));
        let launch = t.run(kernels::insist(&t.upload(&x), &mut y), 64);
        let want = stored(64, |i| (i != 9).then_some(2));
        Site { kernel: "insist", text, kind: Assertion, subject }.ends(t, launch, &y, &want)?;
    }
    Ok(())
}

/// The units past the marker run off the end, where they read zero for ever.
fn endless_loop(t: &Target) -> Outcome {
    let (x, mut y) = (table(150, |i| u32::from(i == 90)), t.blank(128));
    let launch = t.run(kernels::search(&t.upload(&x), &mut y), 128);
    let want = stored(128, |i| (i <= 90).then_some(90));
    Site::index("search", "x[at]", "x").ends(t, launch, &y, &want)
}

/// A store ahead of the only check must still leave out the units that an earlier round has lost.
fn in_a_subgroups_loop(t: &Target) -> Outcome {
    let (x, mut y) = (t.upload(&[10; 61]), t.blank(64));
    // SAFETY: `y` has an element for each unit.
    let launch = t.run(unsafe { kernels::climb(&x, 5, &mut y) }, 64);
    let want = table(64, |i| 11 * 61u32.saturating_sub(i as u32).min(4));
    Site::index("climb", "x[i + round]", "x").ends(t, launch, &y, &want)
}

/// The last 30 units fault. They store nothing, so their neighbours find group memory still zero.
fn before_a_barrier(t: &Target) -> Outcome {
    let (x, mut y) = (noise(170, 1), t.blank(200));
    let launch = t.run(kernels::rotate(&t.upload(&x), &mut y), 200);
    let value = |i: usize| x.get(i / 100 * 100 + (i + 2) % 100).copied().unwrap_or(0);
    let want = stored(200, |i| (i < 170).then(|| value(i)));
    Site::index("rotate", "x[i]", "x").ends(t, launch, &y, &want)
}

/// In the last group, the unit that should end the loop faults instead.
fn barrier_loop_that_waits_for_the_unit(t: &Target) -> Outcome {
    // That group's other units have no right result, but the launch must end.
    let mut y = t.upload(&[0; 96]);
    let launch = t.run(kernels::wait(&t.upload(&[2, 4]), &mut y), 96);
    let want = table(96, |i| [3, 5, 0][i / 32]);
    Site::index("wait", "x[group_id().x]", "x").ends(t, launch, &y, &want)
}

fn inactive_units_do_not_fault(t: &Target) -> Outcome {
    for n in [1, 33, 64, 150] {
        let mut at = below(2 * n as u32, n, 2);
        at[n / 2] = u32::MAX;
        twin::careful(t, n, &below(5, n, 1), &at, &[], 0, &blank(n))?;
    }
    Ok(())
}

/// A fault is not blamed on the launches around it, even on those of the same kernel.
fn next_launch_is_clean(t: &Target) -> Outcome {
    let (mut earlier, mut bad, mut later) = (t.upload(&[0, 0]), t.upload(&[0]), t.upload(&[1, 1]));
    t.run(kernels::second(&mut earlier), 1)?;
    let launch = t.run(kernels::second(&mut bad), 1);
    t.run(kernels::second(&mut later), 1)?;
    later.holds(&[1, 7])?;
    earlier.holds(&[0, 7])?;
    Site::index("second", "y[1]", "y").ends(t, launch, &bad, &[0])
}
