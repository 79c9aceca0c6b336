//! Writes what surrounds the regions: the arguments, and the loop over groups.
//!
//! In the emitted code `s` is the current batch's lanes, `(gx, gy, gz)` is the group, and
//! `(lx, ly, lz)` is the first unit of the batch. In a kernel that runs in strips, `lx` is global.

use super::Plan;
use super::scratch::Place;
use super::split::bodies;
use super::value::zero;
use super::width::Width;
use super::writer::{Writer, put};
use crate::back::lines::Lines;
use crate::ir::{Expr, Kernel, MemoryId, Space, Stmt, can_fault, variables, walk};
use crate::passes::shape::Shape;
use std::collections::BTreeSet;

/// The most group memory that is offered a place on the stack.
const MOST_LOCAL_BYTES: u64 = 16 << 10;

pub fn write(plan: &Plan<'_>) -> String {
    let kernel = plan.kernel;
    let regions = bodies(&kernel.body, &plan.regions);
    let once = regions.len() <= 1
        && kernel.body.iter().all(|stmt| stmt.lists().count() == 0 || plan.is_region(stmt));
    let mut w = Writer::new(plan, !once && can_fault(&kernel.body));
    open_body(&mut w.out, plan.width);
    arguments(&mut w.out, kernel, &|id| in_scratch(plan, id));
    let streamed = streamed(kernel);
    streamed.iter().for_each(|n| put!(w, "let a{n} = __k::Streaming(a{n});"));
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
    streamed.iter().for_each(|n| put!(w, "a{n}.finish();"));
    put!(w, "fault");
    (0..3).for_each(|_| put!(w, "}}"));
    w.out.text
}

/// The numbers of the memories whose rows may bypass the cache.
fn streamed(kernel: &Kernel) -> BTreeSet<u32> {
    let mut found = BTreeSet::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Store(id, ..) = *stmt
            && kernel.streaming
            && matches!(kernel.memory(id).space, Space::Buffer(_))
            && !kernel.memory(id).atomic
        {
            found.insert(id.0);
        }
    });
    found
}

/// Opens three braces: the `impl`, its function and an `unsafe` block.
pub fn open_body(w: &mut Lines, width: Width) {
    put!(w, "struct Native;");
    put!(w, "#[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::restriction)]");
    put!(w, "impl __k::Body for Native {{");
    put!(w, "const LANES: usize = {};", width.lanes);
    put!(w, "const REGISTERS: usize = {};", width.registers);
    if width.quads {
        put!(w, "const QUADS: bool = true;");
    }
    if width.roomy != width.registers {
        put!(w, "const ROOMY_REGISTERS: usize = {};", width.roomy);
    }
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
}

/// Copies what the job points to into locals, which no store can be thought to change.
pub fn arguments(w: &mut Lines, kernel: &Kernel, in_scratch: &dyn Fn(MemoryId) -> String) {
    let (mut words, mut memories) = (BTreeSet::new(), BTreeSet::new());
    walk(&kernel.body, &mut |stmt| {
        memories.extend(stmt.memory());
        if let Stmt::Let(_, Expr::Word(word)) = *stmt {
            words.insert(word);
        }
    });
    put!(w, "let (groups, scratch) = (job.groups, job.scratch);");
    for buffer in 0..kernel.buffers.len() {
        put!(w, "let b{buffer} = *job.buffers.get_unchecked({buffer});");
    }
    for word in words {
        put!(w, "let w{word} = *job.words.get_unchecked({word});");
    }
    for id in memories {
        let (memory, n) = (kernel.memory(id), id.0);
        let element = memory.ty.unsigned().name();
        let mut racy = "false";
        let arguments = match &memory.space {
            &Space::Buffer(number) => {
                let buffer = &kernel.buffers[number as usize];
                racy = if buffer.writable { "{ __k::THREADED }" } else { racy };
                let scalars = buffer.element_size / memory.ty.size();
                format!("b{number}.data, b{number}.len * {scalars}, b{number}.alone")
            }
            Space::Table(table) => {
                put!(w, "static T{n}: [{element}; {}] = {table:?};", table.len());
                format!("T{n}.as_ptr().cast_mut().cast(), {}, true", table.len())
            }
            Space::Group(_) => continue,
            Space::Private(_) => in_scratch(id),
        };
        put!(w, "let a{n} = View::<{element}, {racy}>::new({arguments}); // {}", memory.name);
    }
}

/// The arguments of `View::new` for an array in scratch memory.
fn in_scratch(plan: &Plan<'_>, id: MemoryId) -> String {
    match plan.scratch.places[&id] {
        Place::Fixed(offset, len) => format!("scratch.add({offset}), {len}, true"),
        Place::PerLane(offset, len) => {
            let (fixed, lanes) = (plan.scratch.fixed, plan.width.widest());
            format!("scratch.add({fixed} + {offset} * {lanes}), {len} * {lanes} as u32, true")
        }
    }
}

impl Writer<'_> {
    /// Makes fresh room for `id`, if it is group memory.
    pub fn group_memory(&mut self, id: MemoryId) {
        let (plan, memory) = (self.plan, self.plan.kernel.memory(id));
        if let (Space::Group(_), Place::Fixed(offset, len)) =
            (&memory.space, plan.scratch.places[&id])
        {
            let (n, ty) = (id.0, memory.ty.unsigned().name());
            let local = if plan.scratch.fixed <= MOST_LOCAL_BYTES { len } else { 0 };
            put!(self, "let mut local{n} = __k::Local::<{ty}, {local}>::UNSET;");
            put!(
                self,
                "let a{n} = local{n}.or(r, scratch.add({offset}), {len}); // {}",
                memory.name
            );
            if !plan.filled.contains(&id) {
                put!(self, "a{n}.clear();");
            }
        }
    }

    fn group(&mut self) {
        let (plan, kernel) = (self.plan, self.plan.kernel);
        plan.scratch.places.keys().for_each(|&id| self.group_memory(id));
        if self.casualties {
            put!(self, "let mut hurt = false;");
            put!(
                self,
                "let mut casualties = __k::Casualties::<{}>::NONE;",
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
}
