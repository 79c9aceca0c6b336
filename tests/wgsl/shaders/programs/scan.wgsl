// An exclusive prefix sum in place, by Blelloch's two sweeps.

const THREADS = 256u;
const BLOCK = 2u * THREADS;

@group(0) @binding(0) var<storage, read_write> items: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;

var<workgroup> tree: array<u32, BLOCK>;

fn item(i: u32) -> u32 {
    return select(0u, items[i], i < arrayLength(&items));
}

// Scans each block, and gives its total.
@compute @workgroup_size(THREADS)
fn scan_blocks(@builtin(local_invocation_index) t: u32, @builtin(workgroup_id) block: vec3u) {
    let first = block.x * BLOCK + 2u * t;
    tree[2u * t] = item(first);
    tree[2u * t + 1u] = item(first + 1u);

    var stride = 1u;
    for (var busy = THREADS; busy > 0u; busy >>= 1u) {
        workgroupBarrier();
        if t < busy {
            let left = stride * (2u * t + 1u) - 1u;
            tree[left + stride] += tree[left];
        }
        stride *= 2u;
    }

    if t == 0u {
        totals[block.x] = tree[BLOCK - 1u];
        tree[BLOCK - 1u] = 0u;
    }

    for (var busy = 1u; busy < BLOCK; busy *= 2u) {
        stride >>= 1u;
        workgroupBarrier();
        if t < busy {
            let left = stride * (2u * t + 1u) - 1u;
            let right = left + stride;
            let carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    workgroupBarrier();

    if first < arrayLength(&items) {
        items[first] = tree[2u * t];
    }
    if first + 1u < arrayLength(&items) {
        items[first + 1u] = tree[2u * t + 1u];
    }
}

// Adds to each item the scanned total of the blocks before its own.
@compute @workgroup_size(THREADS)
fn add_totals(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&items) {
        items[id.x] += totals[id.x / BLOCK];
    }
}
