// Every subgroup and quad operation.

@group(0) @binding(0) var<storage> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> results: array<array<u32, 30>>;

@compute @workgroup_size(128)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_subgroups) count: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    let i = (group.x * count + subgroup) * size + lane;
    let x = values[i];
    let odd = x % 2u == 1u;
    let ballot = countOneBits(subgroupBallot(odd));
    let up = subgroupShuffleUp(x, 1u);
    let down = subgroupShuffleDown(x, 2u);

    // Only the lanes that take the branch take part.
    var among_odd = vec2u();
    if odd {
        among_odd = vec2(subgroupExclusiveAdd(1u), subgroupBroadcastFirst(x));
    }
    subgroupBarrier();

    results[i] = array(
        size, subgroupAdd(x), subgroupMul(x | 1u), subgroupMin(x), u32(subgroupMax(i32(x))),
        subgroupAnd(x | 0xffffu), subgroupOr(x & 0xf0f0u), subgroupXor(x),
        subgroupInclusiveAdd(x), subgroupExclusiveAdd(x),
        subgroupInclusiveMul(x | 1u), subgroupExclusiveMul(x | 1u),
        u32(subgroupAll(x % 16u != 0u)), u32(subgroupAny(x % 16u == 1u)), dot(ballot, vec4(1u)),
        subgroupBroadcast(x, 3u), subgroupShuffle(x, size - 1u - lane), subgroupShuffleXor(x, 3u),
        select(0u, up, lane >= 1u), select(0u, down, lane + 2u < size),
        quadBroadcast(x, 2u), quadSwapX(x), quadSwapY(x), quadSwapDiagonal(x),
        among_odd.x, among_odd.y,
        u32(subgroupAdd(vec2f(1.0, f32(x % 256u))).y), u32(subgroupMax(f32(x % 256u))),
        subgroupBallot(lane == 2u).x, count,
    );
}
