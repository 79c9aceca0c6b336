//! Writes a region: the loop over a group's batches, with the versions that it needs.

use super::frame::can_fault;
use super::rows::is_common_loop;
use super::spill::variables;
use super::value::zero;
use super::writer::{Scope, Version, Writer, put};
use crate::ir::{Label, Stmt, Value, any, walk};
use crate::passes::shape::Shape;

/// What a region's batches run on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// The fast version, and the general one wherever that gives up.
    Guessing,
    /// The fast version, which cannot give up, for a group in which no unit has faulted.
    Sure,
    /// Scalars, for a group in which some have.
    Hurt,
}

struct Region<'a> {
    label: Label,
    body: &'a [Stmt],
    /// The group's variables that it changes. Each batch starts from their old values.
    kept: Vec<u32>,
}

impl Writer<'_> {
    /// Writes regions that follow one another.
    pub fn regions(&mut self, list: &[Stmt]) {
        let plan = self.plan;
        let is_sure = |stmt: &Stmt| {
            let doubtful = |stmt: &Stmt| match stmt {
                Stmt::Let(value, _) => plan.fast.guessed.contains(value),
                _ => matches!(stmt, Stmt::Check(..)),
            };
            plan.speculates && !any(std::slice::from_ref(stmt), &doubtful)
        };
        for run in list.chunk_by(|a, b| is_sure(a) && is_sure(b)) {
            if !is_sure(&run[0]) {
                self.region(&run[0], Manner::Guessing);
            } else if self.casualties {
                // With no other path joining it, a run of these is optimised as one piece.
                put!(self, "if !hurt {{");
                run.iter().for_each(|stmt| self.region(stmt, Manner::Sure));
                put!(self, "}} else {{");
                put!(self, "cold_path();");
                run.iter().for_each(|stmt| self.region(stmt, Manner::Hurt));
                put!(self, "}}");
            } else {
                run.iter().for_each(|stmt| self.region(stmt, Manner::Sure));
            }
        }
    }

    fn region(&mut self, stmt: &Stmt, manner: Manner) {
        let Stmt::Block(label, ref body) = *stmt else { unreachable!("a region is a block") };
        let (plan, [row, height, depth]) = (self.plan, self.plan.kernel.group);
        let kept = variables(body).into_iter().filter(|&(var, set)| {
            set && plan.group.of_id(var.id) == Shape::Uniform
                && plan.live.around(stmt).after.has(var)
        });
        let region = Region { label, body, kept: kept.map(|(var, _)| var.id).collect() };
        for id in &region.kept {
            put!(self, "let mut kept{id} = x{id};");
        }
        let limit = plan.regions[&label].unwrap_or(Value::u32(row));
        let length = limit.as_int().filter(|_| !plan.strips).map(|limit| row.min(limit as u32));
        let (start, end) = match length {
            Some(length) => ("0u32", format!("{length}u32")),
            None if plan.strips => ("start", "end".into()),
            None => ("0u32", format!("u32::min({}, {row})", self.scalar(limit))),
        };
        // A few units are quicker as scalars: a vector load waits for the stores that it straddles.
        let scalars = manner == Manner::Hurt
            || plan.speculates && length.is_some_and(|length| length < 8 && length < row);
        let rows = plan.rows.get(&label).copied().filter(|_| !scalars).unwrap_or(1);
        put!(self, "for lz in 0..{depth}u32 {{");
        put!(self, "for ly in 0..{}u32 {{", height / rows);
        put!(self, "let (mut lx, ly, end) = ({start}, ly * {rows}, {end});");
        if scalars || !plan.speculates {
            self.general(&region, if scalars { "One" } else { "r" }, "end", 1, manner);
        } else if manner == Manner::Sure {
            put!(self, "while end - lx >= wide.count() {{");
            self.fast(&region, rows);
            put!(self, "}}");
            let rest =
                length.map_or("__W::N > 1".into(), |length| format!("{length} % __W::N != 0"));
            put!(self, "if const {{ {rest} }} {{");
            self.general(&region, "r", "end", rows, manner);
            put!(self, "}}");
        } else {
            self.guessing(&region, rows);
        }
        put!(self, "}}");
        put!(self, "}}");
        self.version = Version::Group;
        for id in &region.kept {
            put!(self, "x{id} = kept{id};");
        }
        if self.casualties && can_fault(body) {
            put!(
                self,
                "if hurt && casualties.count() == {} {{ break 'group; }}",
                plan.kernel.units()
            );
        }
    }

    fn guessing(&mut self, region: &Region<'_>, rows: u32) {
        put!(self, "'batches: while lx < end {{");
        put!(self, "if const {{ __W::N > 1 }} {{");
        put!(
            self,
            "if end - lx >= wide.count(){} {{",
            if self.casualties { " && !hurt" } else { "" }
        );
        put!(self, "'fast: {{");
        self.fast(region, rows);
        put!(self, "continue 'batches;");
        put!(self, "}}");
        put!(self, "}}");
        put!(self, "cold_path();");
        put!(self, "}}");
        put!(self, "let stop = lx + u32::min(end - lx, wide.count());");
        self.general(region, "r", "stop", rows, Manner::Guessing);
        put!(self, "}}");
    }

    /// Runs one whole batch, and moves on.
    fn fast(&mut self, region: &Region<'_>, rows: u32) {
        put!(self, "let s = wide;");
        put!(self, "let mut m0 = Mask::all(s);");
        self.begin(Version::Fast);
        walk(region.body, &mut |stmt| {
            if let Stmt::Let(value, _) | Stmt::For { index: value, .. } = *stmt {
                self.per_row.insert(value);
            }
        });
        self.each_row(rows, |w| w.declare(region));
        if rows > 1 {
            self.interleaved(region.body, rows)
        } else {
            self.list(region.body)
        }
        self.per_row.clear();
        self.end(region);
        put!(self, "lx += s.count();");
    }

    /// Runs the units up to `stop`, on `lanes`.
    fn general(&mut self, region: &Region<'_>, lanes: &str, stop: &str, rows: u32, manner: Manner) {
        put!(self, "while lx < {stop} {{");
        put!(self, "let s = {lanes};");
        if rows > 1 {
            put!(self, "for ly in ly..ly + {rows} {{");
        }
        put!(self, "let mut m0 = Mask::first(s, {stop} - lx);");
        self.begin(Version::General);
        // A unit that faults never fills its element, so zero it after all.
        let first = self.plan.kernel.body.iter().find_map(Stmt::label) == Some(region.label);
        for id in self.plan.filled.iter().filter(|_| first) {
            put!(self, "a{}.set_row(s, lx, __k::Vector::zero());", id.0);
        }
        if self.casualties && manner != Manner::Sure {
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
        put!(self, "lx += u32::min({stop} - lx, s.count());");
        put!(self, "}}");
    }

    fn begin(&mut self, version: Version) {
        let [row, height, _] = self.plan.kernel.group;
        (self.version, self.faulted) = (version, false);
        self.scopes.push(Scope { mask: "m0".into(), exit: "'batch".into(), label: None });
        put!(self, "'batch: {{");
        if !self.plan.strips {
            put!(self, "let unit = (lz * {height} + ly) * {row} + lx;");
        }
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
                    self.per_row.remove(index);
                    put!(self, "for {index} in 0..{} {{", self.scalar(*count));
                    self.interleaved(body, rows);
                    put!(self, "}}");
                }
                _ => self.each_row(rows, |w| w.stmt(stmt)),
            }
        }
    }
}
