// Activations times the transpose of weights. Both are int8, four to a word, with a scale for each
// row.

const TILE = 16u;

struct Sizes {
    rows: u32,
    columns: u32,
    // In words.
    depth: u32,
}

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> activations: array<u32>;
@group(0) @binding(2) var<storage, read> activation_scales: array<f32>;
@group(0) @binding(3) var<storage, read> weights: array<u32>;
@group(0) @binding(4) var<storage, read> weight_scales: array<f32>;
@group(0) @binding(5) var<storage, read_write> product: array<f32>;

var<workgroup> a: array<array<u32, TILE>, TILE>;
var<workgroup> b: array<array<u32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(local_invocation_id) local: vec3u, @builtin(workgroup_id) group: vec3u) {
    let row = group.y * TILE + local.y;
    let column = group.x * TILE + local.x;
    let weight_row = group.x * TILE + local.y;

    var sum = 0;
    for (var start = 0u; start < sizes.depth; start += TILE) {
        let k = start + local.x;
        if row < sizes.rows && k < sizes.depth {
            a[local.y][local.x] = activations[row * sizes.depth + k];
        } else {
            a[local.y][local.x] = 0u;
        }
        if weight_row < sizes.columns && k < sizes.depth {
            b[local.x][local.y] = weights[weight_row * sizes.depth + k];
        } else {
            b[local.x][local.y] = 0u;
        }
        workgroupBarrier();

        for (var i = 0u; i < TILE; i++) {
            sum += dot4I8Packed(a[local.y][i], b[i][local.x]);
        }
        workgroupBarrier();
    }

    if row < sizes.rows && column < sizes.columns {
        let scale = activation_scales[row] * weight_scales[column];
        product[row * sizes.columns + column] = f32(sum) * scale;
    }
}
