// Accesses out of bounds in each address space, and conversions out of range.

struct Framed {
    before: u32,
    middle: array<u32, 3>,
    after: u32,
}

@group(0) @binding(0) var<storage> places: array<i32>;
@group(0) @binding(1) var<storage> pairs: array<vec2u>;
@group(0) @binding(2) var<storage> floats: array<f32>;
@group(0) @binding(3) var<storage, read_write> marks: array<u32>;
@group(0) @binding(4) var<storage, read_write> framed: Framed;
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> results: array<array<u32, 12>>;

const TABLE = array(11u, 12u, 13u);
const FRAMES = array(
    Framed(), Framed(), Framed(0u, array(1u, 2u, 3u), 0u), Framed(), Framed(0u, TABLE, 0u),
);

var<workgroup> common_cells: array<array<u32, 3>, 2>;

// It has no guard, and there are more invocations than results.
@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = places[id.x];
    var own = Framed(1u, array(2u, 3u, 4u), 5u);
    var v = vec3(6u, 7u, 8u);
    own.middle[at] += 10u;
    v[at] = 0u;
    if id.x < arrayLength(&places) {
        marks[at] = 1u;
        framed.middle[at] = 1u;
        common_cells[0][at] = 9u;
    }
    let old = atomicAdd(&counts[at], 0u);
    workgroupBarrier();

    let frame = FRAMES[at];
    results[id.x] = array(
        pairs[at].y, pairs[id.x + 2u].x, pairs[id.x - 1u].x,
        TABLE[at] + 100u * frame.middle[id.x % 4u], old,
        own.before + own.middle[0] + own.middle[1] + own.middle[2] + own.after, own.middle[at],
        v.x + v.y + v.z + v[at], common_cells[0][at], common_cells[1][0],
        u32(floats[id.x]), u32(i32(floats[id.x])),
    );
}
