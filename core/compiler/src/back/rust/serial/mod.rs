//! Plain scalar code, for a processor without SIMD and a kernel that cannot see its groups.
//!
//! A row of the grid is cut into [`run`]s. Ahead of each, [`ahead`] proves what checks it can, and
//! then the run's units go a few at a time, with no test. If a proof fails they go one at a time
//! through the *general* version, which is the kernel as it is written. [`unit`] writes both.

mod ahead;
mod cursor;
mod packed;
mod poly;
mod run;
mod unit;

use super::frame::{arguments, open_body};
use super::value::zero;
use super::width::Width;
use super::writer::put;
use crate::HashSet;
use crate::back::lines::Lines;
use crate::ir::{Builtin, Expr, Kernel, Space, Stmt, Type, any, variables, walk};
use crate::passes::liveness::At;
use run::{Run, X};
use std::ops::Range;
use unit::Serial;

/// The most work in a kernel that is worth writing more than once.
const MOST_WORK: u32 = 160;
/// The work that a few units together may come to.
const BATCH_BUDGET: u32 = 90;

/// Items that define `Native`, for a kernel that runs in strips. One with arrays in scratch memory
/// is left to the lanes.
pub fn write(kernel: &Kernel) -> Option<String> {
    let private = |id| matches!(kernel.memory(id).space, Space::Private(_));
    if any(&kernel.body, &|stmt| stmt.memory().is_some_and(private)) {
        return None;
    }
    let (run, nothing) = (Run::find(&kernel.body), Run::default());
    let mut w = Serial {
        kernel,
        run: &run,
        settled: HashSet::default(),
        hoisted: HashSet::default(),
        totals: packed::totals(&kernel.body),
        cursors: Vec::new(),
        lane: 0,
        round: None,
        out: Lines::default(),
    };
    open_body(&mut w.out, Width::even(1, 1));
    arguments(&mut w.out, kernel, &|_| unreachable!("it has no array in scratch memory"));
    let [row, height, depth] = kernel.group;
    put!(w, "let mut fault = __k::NO_FAULT;");
    put!(w, "for (start, end, gy, gz) in __k::rows(job) {{");
    put!(w, "for lz in 0..{depth}u32 {{");
    put!(w, "for ly in 0..{height}u32 {{");
    if height > 1 {
        put!(w, "let ly = __k::opaque(ly);");
    }
    put!(w, "let (mut lx, end) = (start * {row}, end * {row});");
    put!(w, "'runs: while lx < end {{");
    let versions = run.work(&kernel.body) <= MOST_WORK;
    w.first_unit();
    w.choose(&kernel.body, versions);
    (w.run, w.lane) = (&nothing, 0);
    w.settled.clear();
    w.units(&kernel.body, "stop", 1, false, versions);
    (0..4).for_each(|_| put!(w, "}}"));
    put!(w, "fault");
    (0..3).for_each(|_| put!(w, "}}"));
    Some(w.out.text)
}

impl Serial<'_> {
    /// Takes the guards around `list` once for the run, and goes on to the next run unless this
    /// one needs the general version.
    fn choose(&mut self, list: &[Stmt], fast: bool) {
        let run = self.run;
        let is_known = |stmt: &&Stmt| matches!(stmt, Stmt::Let(value, _) if run.is_known(*value));
        match list.iter().filter(|stmt| !is_known(stmt)).collect::<Vec<_>>()[..] {
            [] => put!(self, "lx = stop; continue 'runs;"),
            [stmt @ Stmt::If(test, then, otherwise)] if run.is_shared(stmt) => {
                put!(self, "if {} {{", self.first(*test));
                self.choose(then, fast);
                put!(self, "}} else {{");
                self.choose(otherwise, fast);
                put!(self, "}}");
            }
            _ if fast => self.fast(list),
            _ => {}
        }
    }

    fn fast(&mut self, list: &[Stmt]) {
        put!(self, "'sure: {{");
        self.settle(list);
        let can_fault = any(list, &|stmt| {
            matches!(stmt, Stmt::Check(..)) && !self.settled.contains(&(stmt as At))
        });
        // The optimiser cannot tell that no store reaches a buffer that is only read.
        for stmt in list.iter().filter(|_| !can_fault) {
            if let Stmt::Let(value, Expr::Load(memory, index)) = *stmt
                && self.kernel.is_read_only(memory)
                && self.run.is_fixed(index)
            {
                put!(self, "let {value} = {};", self.load(memory, self.place(memory, index)));
                self.hoisted.insert(value);
            }
        }
        let (count, in_step) = self.batch(list, can_fault);
        self.open_cursors(X, list, 0..1);
        if count > 1 {
            put!(self, "let last = stop - (stop - lx) % {count};");
            self.units(list, "last", count, in_step, true);
        }
        self.units(list, "stop", 1, false, count > 1);
        self.close_cursors(X);
        self.hoisted.clear();
        put!(self, "continue 'runs;");
        put!(self, "}}");
    }

    /// How many units to take at a time, and whether in step, which lets them share their loads.
    fn batch(&self, list: &[Stmt], can_fault: bool) -> (u32, bool) {
        let (mut loops, mut shared, mut loaded, mut reloads) = (0, 0, HashSet::default(), false);
        let mut slides = false;
        walk(list, &mut |stmt| match *stmt {
            Stmt::For { .. } | Stmt::Loop { .. } => {
                slides |= self.run.slides(stmt);
                loops += 1;
                shared += u32::from(self.run.is_shared(stmt));
            }
            Stmt::Let(_, Expr::Load(memory, _)) => reloads |= !loaded.insert(memory),
            _ => {}
        });
        let sees_x =
            self.run.definitions.values().any(|it| *it == Expr::Builtin(Builtin::GlobalId(0)));
        let in_step = !can_fault && (shared > 0 || reloads);
        // A small processor has a dozen registers for integers, and bytes take two more to unpack.
        let words: u32 = variables(list).keys().map(|var| var.ty.size().div_ceil(4)).sum();
        let bytes = loaded.iter().any(|&memory| self.kernel.memory(memory).ty.size() == 1);
        let floats = loaded.iter().all(|&memory| self.kernel.memory(memory).ty == Type::F32);
        let most = match in_step {
            _ if !sees_x || loops > shared || loops > 0 && !in_step => 1,
            true if slides && floats => 8 / words.max(1),
            true if loops > 0 => 4 / (words + u32::from(bytes)).max(1),
            true if floats => 8,
            true => 4,
            false => 16,
        };
        (1 << (BATCH_BUDGET / self.run.work(list).max(1)).min(most).max(1).ilog2(), in_step)
    }

    /// Runs the units up to `stop`, `count` at a time.
    fn units(&mut self, list: &[Stmt], stop: &str, count: u32, in_step: bool, rolled: bool) {
        put!(self, "while lx != {stop} {{");
        if rolled {
            put!(self, "__k::keep_rolled();");
        }
        if in_step {
            self.together(list, 0..count);
        } else {
            (0..count).for_each(|lane| self.together(list, lane..lane + 1));
        }
        self.advance(X, count);
        put!(self, "lx += {count};");
        put!(self, "}}");
    }

    fn together(&mut self, list: &[Stmt], lanes: Range<u32>) {
        put!(self, "'unit: {{");
        for lane in lanes.clone() {
            self.lane = lane;
            for var in variables(list).into_keys() {
                put!(self, "let mut {} = {};", self.var(var), zero(var.ty));
            }
        }
        self.list(list, lanes);
        put!(self, "}}");
    }
}
