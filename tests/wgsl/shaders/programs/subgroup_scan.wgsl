// An inclusive prefix sum of each block: within subgroups, and then over their totals.

const BLOCK = 128u;

@group(0) @binding(0) var<storage, read_write> items: array<i32>;

// A subgroup has at least four invocations.
var<workgroup> totals: array<i32, BLOCK / 4>;

@compute @workgroup_size(BLOCK)
fn main(
    @builtin(workgroup_id) block: vec3u,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) width: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    let i = block.x * BLOCK + subgroup * width + lane;
    let sum = subgroupInclusiveAdd(items[i]);
    if lane == width - 1u {
        totals[subgroup] = sum;
    }
    workgroupBarrier();

    if subgroup == 0u {
        var carry = 0;
        for (var first = 0u; first < subgroups; first += width) {
            let inside = first + lane < subgroups;
            let total = select(0, totals[first + lane], inside);
            let before = carry + subgroupExclusiveAdd(total);
            if inside {
                totals[first + lane] = before;
            }
            carry += subgroupAdd(total);
        }
    }
    workgroupBarrier();

    items[i] = totals[subgroup] + sum;
}
