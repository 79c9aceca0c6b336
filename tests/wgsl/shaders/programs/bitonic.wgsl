// A bitonic sort of a power of two of keys. Steps that stay inside a tile use workgroup memory.

const THREADS = 256u;
const TILE = 2u * THREADS;

// The shortest and the longest runs to merge into.
struct Stages {
    first: u32,
    last: u32,
}

struct Step {
    run: u32,
    gap: u32,
}

@group(0) @binding(0) var<storage, read_write> keys: array<f32>;
@group(0) @binding(1) var<uniform> stages: Stages;
@group(0) @binding(2) var<uniform> far_step: Step;

var<workgroup> tile: array<f32, TILE>;

// The lower of the two places that the nth comparison of a step looks at.
fn lower(nth: u32, gap: u32) -> u32 {
    return 2u * nth - (nth & (gap - 1u));
}

@compute @workgroup_size(THREADS)
fn near(@builtin(local_invocation_id) local: vec3u, @builtin(workgroup_id) group: vec3u) {
    let start = group.x * TILE;
    tile[local.x] = keys[start + local.x];
    tile[local.x + THREADS] = keys[start + local.x + THREADS];

    for (var run = stages.first; run <= stages.last; run <<= 1u) {
        for (var gap = min(run, TILE) / 2u; gap > 0u; gap >>= 1u) {
            workgroupBarrier();
            let low = lower(local.x, gap);
            let rising = ((start + low) & run) == 0u;
            let a = tile[low];
            let b = tile[low + gap];
            if (a > b) == rising {
                tile[low] = b;
                tile[low + gap] = a;
            }
        }
    }
    workgroupBarrier();

    keys[start + local.x] = tile[local.x];
    keys[start + local.x + THREADS] = tile[local.x + THREADS];
}

@compute @workgroup_size(THREADS)
fn far(@builtin(global_invocation_id) id: vec3u) {
    let low = lower(id.x, far_step.gap);
    let high = low + far_step.gap;
    let rising = (low & far_step.run) == 0u;
    let a = keys[low];
    let b = keys[high];
    if (a > b) == rising {
        keys[low] = b;
        keys[high] = a;
    }
}
