// Every atomic operation, in storage and in workgroup memory.

struct Tally {
    sum: atomic<u32>,
    debt: atomic<i32>,
    least: atomic<i32>,
    most: atomic<i32>,
    least_unsigned: atomic<u32>,
    most_unsigned: atomic<u32>,
    all_bits: atomic<u32>,
    any_bits: atomic<u32>,
    odd_bits: atomic<u32>,
    product: atomic<u32>,
    // What `baton` has held.
    handed_on: atomic<u32>,
    baton: atomic<u32>,
    // Not atomic, and only read.
    mask: u32,
    bins: array<atomic<u32>, 4>,
}

@group(0) @binding(0) var<storage> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> tally: Tally;
@group(0) @binding(2) var<storage, read_write> queue_end: atomic<u32>;
@group(0) @binding(3) var<storage, read_write> queue: array<u32>;

var<workgroup> kept: atomic<u32>;
var<workgroup> group_most: atomic<i32>;
var<workgroup> start: u32;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
    let value = values[id.x];
    if t == 0u {
        atomicStore(&group_most, -2147483647 - 1);
    }
    workgroupBarrier();

    atomicAdd(&tally.sum, value);
    atomicSub(&tally.debt, i32(value));
    atomicMin(&tally.least, i32(value));
    atomicMax(&group_most, i32(value));
    atomicMin(&tally.least_unsigned, value);
    atomicMax(&tally.most_unsigned, value);
    atomicAnd(&tally.all_bits, value | tally.mask);
    atomicOr(&tally.any_bits, value & tally.mask);
    atomicXor(&tally.odd_bits, value);
    atomicAdd(&tally.handed_on, atomicExchange(&tally.baton, value));
    atomicAdd(&tally.bins[value >> 30u], 1u);

    var seen = atomicLoad(&tally.product);
    loop {
        let attempt = atomicCompareExchangeWeak(&tally.product, seen, seen * (value | 1u));
        if attempt.exchanged {
            break;
        }
        seen = attempt.old_value;
    }

    // The odd values join a queue, in which each group reserves its room at once.
    var place = 0u;
    if value % 2u == 1u {
        place = atomicAdd(&kept, 1u);
    }
    workgroupBarrier();
    if t == 0u {
        start = atomicAdd(&queue_end, atomicLoad(&kept));
        atomicMax(&tally.most, atomicLoad(&group_most));
    }
    let first = workgroupUniformLoad(&start);
    if value % 2u == 1u {
        queue[first + place] = value;
    }
}
