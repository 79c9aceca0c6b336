//! Writes the module: the arguments, the declarations and the entry point.

use super::layout::{Form, Layout};
use super::quads::Quads;
use super::text::AXES;
use super::{matrices, widen, writer};
use crate::back::lines::Lines;
use crate::ir::{Kernel, MemoryId, Space};

/// How a kernel's units are run.
pub struct Shape {
    /// Units in a workgroup, along each axis.
    pub tile: [u32; 3],
    pub invocations: u32,
    pub subgroups: bool,
    pub matrices: bool,
    pub faults: bool,
    pub float64: bool,
    /// If there are any, an invocation runs four units.
    pub owned: Vec<MemoryId>,
}

pub fn module(kernel: &Kernel, layout: &Layout, quads: &Quads, shape: &Shape) -> String {
    let (body, helpers) = writer::unit(kernel, layout, quads);
    let mut out = Lines::default();
    out.push(format!("// The kernel `{}`.", kernel.name.replace(char::is_control, " ")));
    if shape.float64 {
        out.push("enable wgpu_f64;");
    }
    if shape.matrices {
        matrices::enable(&mut out, kernel);
    }
    out.push("");
    arguments(&mut out, kernel);
    if shape.faults {
        out.push("@group(0) @binding(0) var<storage, read_write> faults: array<atomic<u32>>;");
    }
    layout.globals.iter().for_each(|global| out.push(global));
    out.push("");
    helpers.0.iter().for_each(|helper| out.text += &format!("{helper}\n\n"));

    let group = vector(kernel.group);
    let find_group = |out: &mut Lines| {
        out.push(format!("let group = global / {group};"));
        out.push(format!("let local = global % {group};"));
    };
    if shape.owned.is_empty() {
        open_main(&mut out, shape);
        let place = place_in_tile(shape.tile);
        if shape.tile == kernel.group {
            out.push("let group = tile;");
            out.push(format!("let local = {place};"));
            out.push(format!("let global = group * {group} + local;"));
        } else {
            out.push(format!("let global = tile * {} + {place};", vector(shape.tile)));
            find_group(&mut out);
        }
        zero_group_memory(&mut out, kernel, layout);
        out.text += &body;
    } else {
        out.push("fn unit(global: vec3<u32>) {");
        find_group(&mut out);
        out.text += &body;
        out.push("}");
        out.push("");
        open_main(&mut out, shape);
        out.push(format!("let quad = tile.x * {}u + index;", shape.invocations));
        out.push(format!("if quad >= args.groups_x * {}u {{ return; }}", kernel.group[0] / 4));
        widen::run_units(&mut out, kernel, layout, &shape.owned);
    }
    out.push("}");
    out.text
}

fn vector([x, y, z]: [u32; 3]) -> String {
    format!("vec3({x}u, {y}u, {z}u)")
}

fn arguments(out: &mut Lines, kernel: &Kernel) {
    out.push("struct Args {");
    for name in ["first", "groups"] {
        let fields = AXES[..3].iter().map(|axis| format!("{name}_{axis}: u32,"));
        out.push(fields.collect::<Vec<_>>().join(" "));
    }
    out.push("slot: u32, zero: u32,");
    (0..kernel.buffers.len()).for_each(|buffer| out.push(format!("len{buffer}: u32,")));
    (0..kernel.words).for_each(|word| out.push(format!("word{word}: u32,")));
    out.push("}");
    out.push("");
    out.push("var<immediate> args: Args;");
}

/// Starts the entry point. Workgroups have one dimension, whose limit is the largest.
fn open_main(out: &mut Lines, shape: &Shape) {
    out.push(format!("@compute @workgroup_size({})", shape.invocations));
    out.push("fn main(");
    out.push("    @builtin(workgroup_id) workgroup: vec3<u32>,");
    out.push("    @builtin(local_invocation_index) index: u32,");
    if shape.subgroups {
        for name in ["subgroup_size", "subgroup_invocation_id", "subgroup_id", "num_subgroups"] {
            out.push(format!("    @builtin({name}) {name}: u32,"));
        }
    }
    out.push(") {");
    out.push("let tile = vec3(args.first_x, args.first_y, args.first_z) + workgroup;");
}

fn place_in_tile(tile: [u32; 3]) -> String {
    match tile {
        [_, 1, 1] => "vec3(index, 0u, 0u)".into(),
        [x, _, 1] => format!("vec3(index % {x}u, index / {x}u, 0u)"),
        [x, y, _] => format!("vec3(index % {x}u, index / {x}u % {y}u, index / {}u)", x * y),
    }
}

/// All the units share the work, where wgpu may leave it to one.
fn zero_group_memory(out: &mut Lines, kernel: &Kernel, layout: &Layout) {
    for (&id, array) in &layout.arrays {
        if let Space::Group(len) = kernel.memory(id).space {
            let (len, zero) = match array.form {
                Form::Vectors => (len / 4, format!("{}[i] = {}();", array.name, array.element())),
                _ => (len, array.write("i", &format!("{}()", array.cell.name()))),
            };
            out.push(format!("for (var i = index; i < {len}u; i += {}u) {{", kernel.units()));
            out.push(zero);
            out.push("}");
        }
    }
    if layout.group_bytes > 0 {
        out.push("workgroupBarrier();");
    }
}
