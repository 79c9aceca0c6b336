// WGSL's layout rules, in storage, in uniforms and in immediates.

struct Inner {
    direction: vec3f,
    tag: u32,
    @size(12) weight: f32,
    @align(16) cell: vec2i,
}

struct Outer {
    first: u32,
    inner: Inner,
    points: array<vec3f, 2>,
    bases: array<mat3x3f, 2>,
    pair: array<Inner, 2>,
    last: vec3u,
}

struct List {
    scale: f32,
    count: atomic<u32>,
    items: array<vec3f>,
}

struct Palette {
    chosen: u32,
    colours: array<vec4f, 3>,
}

struct Nudge {
    by: vec3f,
    tag: u32,
}

// Not in the order of their numbers, which have gaps.
@group(1) @binding(4) var<storage, read_write> list: List;
@group(1) @binding(0) var<storage, read_write> outers: array<Outer>;
@group(0) @binding(7) var<uniform> palette: Palette;
@group(0) @binding(2) var<storage> spare: Inner;
@group(0) @binding(3) var<storage> unused: array<u32>;
var<immediate> nudge: Nudge;

@compute @workgroup_size(2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < arrayLength(&list.items) {
        list.items[i] = list.items[i].zyx * list.scale + palette.colours[(palette.chosen + i) % 3u].rgb;
        atomicAdd(&list.count, arrayLength(&list.items));
    }
    if i < arrayLength(&outers) {
        var outer = outers[i];
        outer.first += arrayLength(&outers);
        outer.pair[i % 2u] = outer.inner;
        outer.inner = spare;
        outer.inner.tag = nudge.tag;
        outer.points[1u - i % 2u] += nudge.by;
        outer.last = outer.last.yzx;
        outers[i] = outer;
        outers[i].bases[i % 2u][2] = outer.pair[1].direction;
    }
}
