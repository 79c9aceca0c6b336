// Each way of passing a binding, under names that Rust or the emitted code has a use for.

const s = 2u;
const other: f32 = -0.5;
const SHIFT: i32 = -3;
override größe: u32 = 4;
override twice = größe * 2;

struct Option { gain: f32, _pad0: u32, dyn: vec3f, turn: mat3x3f }
struct Totals { count: atomic<u32>, last: f32 }
struct Weights { values: array<f32, 3> }
struct List { count: u32, items: array<vec3u> }

@group(1) @binding(0) var<storage, read_write> list: List;
@group(0) @binding(7) var<storage, read_write> totals: Totals;
@group(0) @binding(2) var<uniform> box: Option;
@group(0) @binding(3) var<storage> Some: Weights;
@group(0) @binding(0) var<storage> unused: array<u32>;
@group(2) @binding(0) var picture: texture_2d<f32>;
var<push_constant> in: u32;

@compute @workgroup_size(twice, 2)
fn main(@builtin(local_invocation_index) unit: u32) {
    atomicAdd(&totals.count, 1u);
    if unit == 0u {
        list.count = arrayLength(&list.items);
        totals.last = (box.turn * box.dyn).z * box.gain + Some.values[2] + other;
    }
    list.items[unit] += vec3(unit, in, s);
}

@compute @workgroup_size(1)
fn paints() {
    totals.last = textureLoad(picture, vec2(0), 0).x;
}

@fragment
fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureLoad(picture, vec2i(at.xy), 0) + dpdx(at);
}
