//! Writes what surrounds the regions: the arguments, the loop over groups, and the loops over
//! batches.
//!
//! In the emitted code `s` is the current batch's lanes, `(gx, gy, gz)` is the group, and
//! `(lx, ly, lz)` is the first unit of the batch. In a kernel that runs in strips, `lx` is global.

use super::Plan;
use super::scratch::Place;
use super::spill::variables;
use super::split::bodies;
use super::value::zero;
use super::writer::{Scope, Version, Writer, put};
use crate::ir::{Expr, Label, MemoryId, Space, Stmt, Value, any, walk};
use crate::passes::shape::Shape;
use std::collections::BTreeSet;

pub fn write(plan: &Plan<'_>) -> String {
    let kernel = plan.kernel;
    let regions = bodies(&kernel.body, &plan.regions);
    let once = regions.len() <= 1
        && kernel.body.iter().all(|stmt| stmt.lists().count() == 0 || is_region(plan, stmt));
    let mut w = Writer::new(plan, !once && can_fault(&kernel.body));
    put!(w, "struct Native;");
    put!(w, "#[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::restriction)]");
    put!(w, "impl __k::Body for Native {{");
    put!(w, "const LANES: usize = {};", plan.width.lanes);
    put!(w, "const REGISTERS: usize = {};", plan.width.registers);
    put!(w, "#[cfg_attr(debug_assertions, inline)]");
    put!(w, "#[cfg_attr(not(debug_assertions), inline(always))]");
    put!(
        w,
        "unsafe fn run<__W: __k::Lanes, __R: __k::Lanes>(wide: __W, r: __R, job: &__k::Job<'_>) -> u32 {{"
    );
    put!(
        w,
        "use __k::{{Lanes as _, Linear, Mask, One, Register as _, Vector as _, View, cold_path}};"
    );
    put!(w, "unsafe {{");
    w.arguments();
    put!(w, "let mut fault = __k::NO_FAULT;");
    put!(w, "for (start, end, gy, gz) in __k::rows(job) {{");
    if plan.strips {
        put!(w, "let (start, end) = (start * {0}, end * {0});", kernel.group[0]);
        put!(w, "'group: {{");
    } else {
        put!(w, "for gx in start..end {{");
        put!(w, "'group: {{");
    }
    w.group();
    put!(w, "}}");
    if !plan.strips {
        put!(w, "}}");
    }
    put!(w, "}}");
    put!(w, "fault");
    (0..3).for_each(|_| put!(w, "}}"));
    w.text
}

fn is_region(plan: &Plan<'_>, stmt: &Stmt) -> bool {
    stmt.label().is_some_and(|label| plan.regions.contains_key(&label))
}

fn can_fault(list: &[Stmt]) -> bool {
    any(list, &|stmt| matches!(stmt, Stmt::Check(..)))
}

impl Writer<'_> {
    /// Copies what the job points to into locals, which no store can be thought to change.
    fn arguments(&mut self) {
        let kernel = self.plan.kernel;
        let (mut words, mut memories) = (BTreeSet::new(), BTreeSet::new());
        walk(&kernel.body, &mut |stmt| {
            memories.extend(stmt.memory());
            if let Stmt::Let(_, Expr::Word(word)) = *stmt {
                words.insert(word);
            }
        });
        put!(self, "let (groups, scratch) = (job.groups, job.scratch);");
        for buffer in 0..kernel.buffers.len() {
            put!(self, "let b{buffer} = *job.buffers.get_unchecked({buffer});");
        }
        for word in words {
            put!(self, "let w{word} = *job.words.get_unchecked({word});");
        }
        memories.into_iter().for_each(|id| self.view(id));
    }

    fn view(&mut self, id: MemoryId) {
        let (plan, n) = (self.plan, id.0);
        let memory = plan.kernel.memory(id);
        let element = memory.ty.unsigned().name();
        let mut racy = "false";
        let arguments = match (&memory.space, plan.scratch.places.get(&id)) {
            (&Space::Buffer(number), _) => {
                let buffer = &plan.kernel.buffers[number as usize];
                racy = if buffer.writable { "{ __k::THREADED }" } else { racy };
                let scalars = buffer.element_size / memory.ty.size();
                format!("b{number}.data, b{number}.len * {scalars}, b{number}.alone")
            }
            (Space::Table(table), _) => {
                put!(self, "static T{n}: [{element}; {}] = {table:?};", table.len());
                format!("T{n}.as_ptr().cast_mut().cast(), {}, true", table.len())
            }
            (_, Some(Place::Fixed(offset, len))) => format!("scratch.add({offset}), {len}, true"),
            (_, Some(Place::PerLane(offset, len))) => {
                let (fixed, lanes) = (plan.scratch.fixed, plan.width.widest());
                format!("scratch.add({fixed} + {offset} * {lanes}), {len} * {lanes} as u32, true")
            }
            (_, None) => unreachable!("every array in scratch memory has a place"),
        };
        put!(self, "let a{n} = View::<{element}, {racy}>::new({arguments}); // {}", memory.name);
    }

    fn group(&mut self) {
        let (plan, kernel) = (self.plan, self.plan.kernel);
        for &id in plan.scratch.places.keys() {
            if matches!(kernel.memory(id).space, Space::Group(_)) {
                put!(self, "a{}.clear();", id.0);
            }
        }
        if self.casualties {
            put!(self, "let mut hurt = false;");
            put!(
                self,
                "let mut casualties = __k::Casualties([0; {}]);",
                kernel.units().div_ceil(32)
            );
        }
        for var in variables(&kernel.body).into_keys() {
            if plan.group.of_id(var.id) == Shape::Uniform {
                put!(self, "let mut x{} = {};", var.id, zero(var.ty));
            }
        }
        self.list(&kernel.body);
    }

    /// Writes a region, which is `stmt`.
    pub fn region(&mut self, stmt: &Stmt, label: Label, body: &[Stmt]) {
        let (plan, [row, height, depth]) = (self.plan, self.plan.kernel.group);
        // Each batch starts from the group's variables, and the last one's results are kept.
        let (vars, around) = (variables(body), plan.live.around(stmt));
        let shared = vars.iter().filter(|(var, _)| plan.group.of_id(var.id) == Shape::Uniform);
        let kept: Vec<u32> = shared
            .filter(|&(&var, &set)| set && around.after.has(var))
            .map(|(var, _)| var.id)
            .collect();
        for id in &kept {
            put!(self, "let mut kept{id} = x{id};");
        }
        let (start, end) = match plan.regions[&label] {
            _ if plan.strips => ("start", "end".into()),
            Some(limit) => ("0u32", format!("u32::min({}, {row})", self.scalar(limit))),
            None => ("0u32", format!("{row}u32")),
        };
        put!(self, "for lz in 0..{depth}u32 {{");
        put!(self, "for ly in 0..{height}u32 {{");
        put!(self, "let (mut lx, end) = ({start}, {end});");
        put!(self, "'batches: while lx < end {{");
        if plan.speculates {
            let unhurt = if self.casualties { " && !hurt" } else { "" };
            put!(self, "if const {{ __W::N > 1 }} {{");
            put!(self, "if end - lx >= __W::N as u32{unhurt} {{");
            put!(self, "'fast: {{");
            put!(self, "let s = wide;");
            put!(self, "let mut m0 = Mask::all(s);");
            self.batch(Version::Fast, body, &kept);
            put!(self, "lx += __W::N as u32;");
            put!(self, "continue 'batches;");
            put!(self, "}}");
            put!(self, "}}");
            put!(self, "cold_path();");
            put!(self, "}}");
        }
        put!(self, "let stop = lx + u32::min(end - lx, __W::N as u32);");
        put!(self, "while lx < stop {{");
        put!(self, "let s = r;");
        put!(self, "let mut m0 = Mask::first(s, stop - lx);");
        self.batch(Version::General, body, &kept);
        put!(self, "lx += u32::min(stop - lx, __R::N as u32);");
        (0..4).for_each(|_| put!(self, "}}"));
        self.version = Version::Group;
        for id in &kept {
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

    fn batch(&mut self, version: Version, body: &[Stmt], kept: &[u32]) {
        let [row, height, _] = self.plan.kernel.group;
        (self.version, self.faulted) = (version, false);
        self.scopes.push(Scope { mask: "m0".into(), exit: "'batch".into(), label: None });
        put!(self, "'batch: {{");
        if !self.plan.strips {
            put!(self, "let unit = (lz * {height} + ly) * {row} + lx;");
        }
        if self.casualties && version == Version::General {
            put!(self, "if hurt {{");
            put!(self, "m0 = Mask::from_bits(s, casualties.survivors(unit, m0.bits));");
            put!(self, "if m0.bits == 0 {{ break 'batch; }}");
            put!(self, "}}");
        }
        for var in variables(body).into_keys() {
            let start = match self.shapes().of_id(var.id) {
                _ if self.plan.group.of_id(var.id) == Shape::Uniform => format!("x{}", var.id),
                Shape::Varying => self.vector(Value::zero(var.ty)),
                _ => zero(var.ty),
            };
            put!(self, "let mut x{} = {start};", var.id);
        }
        self.list(body);
        for id in kept {
            put!(self, "kept{id} = x{id};");
        }
        put!(self, "}}");
        self.scopes.pop();
    }
}
