//! Writes a region: the loop over a group's batches, with the versions that it needs.

use super::rows::is_common_loop;
use super::split::bodies;
use super::value::zero;
use super::width::suits_scalars;
use super::writer::{Scope, Version, Writer, put};
use crate::ir::{Binary, Expr, Label, Stmt, Type, Value, any, can_fault, variables, walk};
use crate::passes::shape::Shape;
use std::collections::BTreeSet;
use std::slice;

/// What a region's batches run on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// The fast version, and the general one wherever that gives up.
    Guessing,
    /// The fast version, which is known not to give up.
    Sure,
    /// The same, with its steady values computed already.
    Settled,
    /// The general version.
    Wary,
}

struct Region<'a> {
    label: Label,
    body: &'a [Stmt],
    /// The group's variables that it changes. Each batch starts from their old values.
    kept: Vec<u32>,
    /// How many rows a fast batch spans.
    rows: u32,
    /// Where its units end in each row, and the same as a number if that is known.
    end: String,
    length: Option<u32>,
}

impl Writer<'_> {
    /// Writes regions that follow one another.
    pub fn regions(&mut self, list: &[Stmt]) {
        let mut divisors = BTreeSet::new();
        walk(list, &mut |stmt| {
            if let Stmt::Let(_, Expr::Binary(Binary::Div | Binary::Rem, _, by)) = *stmt
                && matches!(by.ty(), Type::U32 | Type::I32)
                && self.plan.is_of_group(by)
            {
                divisors.insert(by);
            }
        });
        divisors.into_iter().for_each(|by| put!(self, "let by_{by} = {};", self.divisor(by)));

        let sure: Vec<_> = list.iter().map(|stmt| (stmt, self.can_be_sure(stmt))).collect();
        for run in sure.chunk_by(|a, b| a.1 && b.1) {
            let regions: Vec<Region<'_>> =
                run.iter().map(|(stmt, _)| self.describe(stmt)).collect();
            let doubtful =
                regions.iter().any(|region| any(region.body, &|stmt| self.is_doubtful(stmt)));
            if !self.plan.speculates {
                self.region(&regions[0], Manner::Wary);
            } else if !run[0].1 || doubtful && run.len() == 1 {
                self.region(&regions[0], Manner::Guessing);
            } else {
                self.sure_run(&regions, doubtful);
            }
        }
    }

    fn is_doubtful(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::Check(..))
            || matches!(stmt, Stmt::Let(value, _) if self.plan.fast.guessed.contains(value))
    }

    /// Whether it can be known ahead of a region, for nearly every group, that it will not give up.
    fn can_be_sure(&self, region: &Stmt) -> bool {
        let plan = self.plan;
        let one_row = !plan.strips && plan.kernel.group[0] == plan.kernel.units();
        let risky = |stmt: &Stmt| {
            let guard =
                matches!(stmt, Stmt::Check(..) | Stmt::Let(_, Expr::Binary(Binary::Lt, ..)));
            self.is_doubtful(stmt) && !(one_row && guard && plan.is_steady(stmt))
        };
        plan.speculates && !any(slice::from_ref(region), &risky)
    }

    /// With no other path joining them, these are optimised as one piece, and a small group memory
    /// may never leave the registers.
    fn sure_run(&mut self, regions: &[Region<'_>], doubtful: bool) {
        put!(self, "let mut sure = {};", if self.casualties { "!hurt" } else { "true" });
        put!(self, "'run: {{");
        if doubtful {
            put!(self, "let (s, lx, ly, lz, unit, from) = (wide, 0u32, 0u32, 0u32, 0u32, 0u32);");
            for region in regions {
                put!(self, "let mut room = {};", region.end);
                self.version = Version::Fast;
                self.settle(region.body, None);
                put!(self, "sure &= room == {};", region.end);
            }
        }
        put!(self, "if sure {{");
        // Memory that only this run uses gets room that the other path cannot be thought to read.
        for &id in &self.plan.filled {
            let inside = |(label, body): (Label, &[Stmt])| {
                regions.iter().any(|region| region.label == label)
                    || !any(body, &|stmt| stmt.memory() == Some(id))
            };
            let shared = any(
                &self.plan.kernel.body,
                &|stmt| matches!(stmt, Stmt::Let(_, Expr::GroupLoad(of, _)) if *of == id),
            );
            if !shared && bodies(&self.plan.kernel.body, &self.plan.regions).into_iter().all(inside)
            {
                self.group_memory(id);
            }
        }
        regions.iter().for_each(|region| {
            self.region(region, if doubtful { Manner::Settled } else { Manner::Sure })
        });
        if doubtful || self.casualties {
            put!(self, "break 'run;");
            put!(self, "}}");
            put!(self, "cold_path();");
            regions.iter().for_each(|region| self.region(region, Manner::Wary));
        } else {
            put!(self, "}}");
        }
        put!(self, "}}");
    }

    fn describe<'a>(&self, stmt: &'a Stmt) -> Region<'a> {
        let Stmt::Block(label, ref body) = *stmt else { unreachable!("a region is a block") };
        let (plan, row) = (self.plan, self.plan.kernel.group[0]);
        let kept = variables(body).into_iter().filter(|&(var, set)| {
            set && plan.group.of_id(var.id) == Shape::Uniform
                && plan.live.around(stmt).after.has(var)
        });
        let limit = plan.regions[&label].unwrap_or(Value::u32(row));
        let length = limit.as_int().filter(|_| !plan.strips).map(|limit| row.min(limit as u32));
        let end = match length {
            Some(length) => format!("{length}u32"),
            None if plan.strips => "end".into(),
            None => format!("u32::min({}, {row})", self.name(limit)),
        };
        let rows = plan.rows.get(&label).copied().unwrap_or(1);
        Region { label, body, kept: kept.map(|(var, _)| var.id).collect(), rows, end, length }
    }

    fn region(&mut self, region: &Region<'_>, manner: Manner) {
        let (plan, [row, height, depth]) = (self.plan, self.plan.kernel.group);
        let &Region { rows, length, ref end, .. } = region;
        for id in &region.kept {
            put!(self, "let mut kept{id} = x{id};");
        }
        put!(self, "for lz in 0..{depth}u32 {{");
        put!(self, "for ly in 0..{}u32 {{", height / rows);
        let start = if plan.strips { "start" } else { "0u32" };
        put!(self, "let (mut lx, ly, end) = ({start}, ly * {rows}, {end});");
        match manner {
            Manner::Guessing => self.guessing(region),
            Manner::Wary => self.general(region, "end"),
            Manner::Sure | Manner::Settled => {
                // A few units are quicker as scalars: a vector load waits for the stores that it straddles.
                let few = length.is_some_and(|length| length < 8 && length < row);
                put!(self, "let s = {};", if few { "One" } else { "wide" });
                if manner == Manner::Sure {
                    put!(self, "let (from, mut room) = (lx, end - lx);");
                    self.prepare(region, None);
                }
                put!(self, "while end - lx >= s.count() {{");
                self.fast(region);
                put!(self, "}}");
                if !few {
                    let rest = length
                        .map_or("__W::N > 1".into(), |length| format!("{length} % __W::N != 0"));
                    put!(self, "if const {{ {rest} }} {{");
                    self.general(region, "end");
                    put!(self, "}}");
                }
            }
        }
        put!(self, "}}");
        put!(self, "}}");
        self.version = Version::Group;
        for id in &region.kept {
            put!(self, "x{id} = kept{id};");
        }
        if self.casualties
            && can_fault(region.body)
            && matches!(manner, Manner::Guessing | Manner::Wary)
        {
            put!(
                self,
                "if hurt && casualties.count() == {} {{ break 'group; }}",
                plan.kernel.units()
            );
        }
    }

    fn guessing(&mut self, region: &Region<'_>) {
        let plan = self.plan;
        if region.rows == 1 {
            self.version = Version::General;
            walk(region.body, &mut |stmt| match *stmt {
                Stmt::Let(value, expr) if plan.steady.of_row.contains(&value) => {
                    self.define(value, expr)
                }
                _ => {}
            });
            self.row_is_ready = true;
        }
        put!(self, "'batches: while lx < end {{");
        put!(self, "let mut stop = end;");
        put!(self, "if const {{ __W::N > 1 }} {{");
        // Two, because the optimiser would make a vector of four again.
        let scalars = suits_scalars(plan, region.body);
        put!(self, "let s = {};", if scalars { "__k::Pair(One)" } else { "wide" });
        put!(self, "if end - lx >= s.count(){} {{", if self.casualties { " && !hurt" } else { "" });
        put!(self, "let (from, mut room) = (lx, end - lx);");
        put!(self, "'edge: {{");
        self.prepare(region, Some("'edge"));
        let stepped = if region.rows == 1 { self.stepped_loads(region.body) } else { Vec::new() };
        for id in stepped.iter().map(|(_, load)| load.memory).collect::<BTreeSet<_>>() {
            put!(self, "if !a{}.can_step() {{ room = 0; }}", id.0);
        }
        self.stepped.extend(stepped);
        put!(self, "if room < s.count() {{ break 'edge; }}");
        put!(self, "let last = from + (room - s.count());");
        put!(self, "'fast: loop {{");
        self.fast(region);
        self.stepped.clear();
        put!(self, "if lx > last {{");
        if plan.strips && !scalars && plan.restarts.repeatable.contains(&region.label) {
            // One more batch, overlapping the one before, is quicker than several general ones.
            put!(self, "if from + room - lx > r.count() {{ lx = last; continue 'fast; }}");
        }
        put!(self, "continue 'batches;");
        put!(self, "}}");
        put!(self, "}}");
        put!(self, "room = s.count() - 1;");
        put!(self, "}}");
        put!(self, "stop = __k::past_edge(r, lx, room, end);");
        put!(self, "}}");
        put!(self, "cold_path();");
        put!(self, "}}");
        self.general(region, "stop");
        put!(self, "}}");
        self.row_is_ready = false;
    }

    /// Settles what it can for a run of fast batches that starts at `lx`.
    fn prepare(&mut self, region: &Region<'_>, exit: Option<&str>) {
        self.version = Version::Fast;
        self.unit();
        self.each_row(region.rows, |w| w.settle(region.body, exit));
    }

    /// Runs one whole batch, and moves on.
    fn fast(&mut self, region: &Region<'_>) {
        put!(self, "let mut m0 = Mask::all(s);");
        self.begin(Version::Fast, true);
        self.each_row(region.rows, |w| w.declare(region));
        if region.rows > 1 {
            self.interleaved(region.body, region.rows)
        } else {
            self.list(region.body)
        }
        self.end(region);
        put!(self, "lx += s.count();");
    }

    fn unit(&mut self) {
        let [row, height, _] = self.plan.kernel.group;
        if !self.plan.strips {
            put!(self, "let unit = (lz * {height} + ly) * {row} + lx;");
        }
    }

    /// Runs the units up to `stop`, one register at a time.
    fn general(&mut self, region: &Region<'_>, stop: &str) {
        let rows = region.rows;
        put!(self, "while lx < {stop} {{");
        put!(self, "let s = r;");
        if rows > 1 {
            put!(self, "for ly in ly..ly + {rows} {{");
        }
        // With no fast version, this one runs whole rows, and they may fill every register.
        let is_full = !self.plan.speculates
            && !self.casualties
            && region.length.is_some_and(|length| length % 16 == 0);
        let count = if is_full { "s.count()".into() } else { format!("{stop} - lx") };
        put!(self, "let mut m0 = Mask::first(s, {count});");
        self.begin(Version::General, is_full);
        if self.row_is_ready && !self.plan.strips && matches!(self.plan.kernel.group[0], 4 | 8 | 16)
        {
            // Where a row is one register, the optimiser would see that `lx` is always zero, and
            // move this version's sums ahead of the fast one.
            let one_register = format!("__R::N == {}", self.plan.kernel.group[0]);
            put!(
                self,
                "let lx = if const {{ {one_register} }} {{ __k::black_box(lx) }} else {{ lx }};"
            );
        }
        // A unit that faults never fills its element, so zero it after all.
        let first = self.plan.kernel.body.iter().find_map(Stmt::label) == Some(region.label);
        for id in self.plan.filled.iter().filter(|_| first) {
            put!(self, "a{}.set_row(s, lx, __k::Vector::zero());", id.0);
        }
        if self.casualties {
            put!(self, "if hurt {{");
            put!(self, "m0 = Mask::from_bits(s, casualties.survivors(unit, m0.bits));");
            put!(self, "if m0.bits == 0 {{ break 'batch; }}");
            put!(self, "}}");
        }
        self.declare(region);
        self.list(region.body);
        self.end(region);
        if rows > 1 {
            put!(self, "}}");
        }
        put!(self, "lx += u32::min({count}, s.count());");
        put!(self, "}}");
    }

    fn begin(&mut self, version: Version, is_full: bool) {
        (self.version, self.began_full, self.faulted) = (version, is_full, false);
        self.scopes.push(Scope {
            mask: "m0".into(),
            exit: "'batch".into(),
            label: None,
            by_bits: true,
        });
        put!(self, "'batch: {{");
        self.unit();
    }

    fn end(&mut self, region: &Region<'_>) {
        for id in &region.kept {
            put!(self, "kept{id} = x{id};");
        }
        put!(self, "}}");
        self.scopes.pop();
    }

    fn declare(&mut self, region: &Region<'_>) {
        for var in variables(region.body).into_keys() {
            let start = match self.shapes().of_id(var.id) {
                _ if self.plan.group.of_id(var.id) == Shape::Uniform => format!("x{}", var.id),
                Shape::Varying => self.vector(Value::zero(var.ty)),
                _ => zero(var.ty),
            };
            put!(self, "let mut {} = {start};", self.var(var));
        }
    }

    fn each_row(&mut self, rows: u32, mut write: impl FnMut(&mut Self)) {
        for row in 0..rows {
            self.row = row;
            write(self);
        }
        self.row = 0;
    }

    fn interleaved(&mut self, list: &[Stmt], rows: u32) {
        for stmt in list {
            match stmt {
                Stmt::For { index, count, body, .. } if is_common_loop(self.plan, stmt) => {
                    self.common.insert(*index);
                    put!(self, "for {index} in 0..{} {{", self.scalar(*count));
                    self.interleaved(body, rows);
                    put!(self, "}}");
                }
                _ => self.each_row(rows, |w| w.stmt(stmt)),
            }
        }
    }
}
