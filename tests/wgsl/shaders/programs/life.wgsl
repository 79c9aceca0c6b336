// One generation of Conway's Life, on a torus.

override TILE: u32 = 8;

@group(0) @binding(0) var<uniform> size: vec2u;
@group(0) @binding(1) var<storage> current: array<u32>;
@group(0) @binding(2) var<storage, read_write> next: array<u32>;

fn index(cell: vec2i) -> u32 {
    let wrapped = vec2u(cell + vec2i(size)) % size;
    return wrapped.y * size.x + wrapped.x;
}

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= size) {
        return;
    }
    let cell = vec2i(id.xy);
    var neighbours = 0u;
    for (var dy = -1; dy <= 1; dy++) {
        for (var dx = -1; dx <= 1; dx++) {
            if dx != 0 || dy != 0 {
                neighbours += current[index(cell + vec2(dx, dy))];
            }
        }
    }

    let here = index(cell);
    switch neighbours {
        case 2u: {
            next[here] = current[here];
        }
        case 3u: {
            next[here] = 1u;
        }
        default: {
            next[here] = 0u;
        }
    }
}
