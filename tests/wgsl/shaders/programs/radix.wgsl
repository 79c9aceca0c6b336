// One pass of a stable radix sort, on a byte of each key. Between `count` and `scatter`, the host
// has `counts` scanned.

const THREADS = 256u;
const DIGITS = 256u;
const ROUNDS = 16u;
const WORDS = THREADS / 32u;

@group(0) @binding(0) var<uniform> shift: u32;
@group(0) @binding(1) var<storage, read> keys: array<u32>;
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted: array<u32>;

var<workgroup> histogram: array<atomic<u32>, DIGITS>;
// Where the next key with each digit goes, and a bit for each invocation that holds one.
var<workgroup> cursors: array<u32, DIGITS>;
var<workgroup> holders: array<array<atomic<u32>, WORDS>, DIGITS>;

fn digit_of(key: u32) -> u32 {
    return (key >> shift) & (DIGITS - 1u);
}

@compute @workgroup_size(THREADS)
fn count(
    @builtin(local_invocation_index) t: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    for (var turn = 0u; turn < ROUNDS; turn++) {
        let i = (group.x * ROUNDS + turn) * THREADS + t;
        if i < arrayLength(&keys) {
            atomicAdd(&histogram[digit_of(keys[i])], 1u);
        }
    }
    workgroupBarrier();
    counts[t * groups.x + group.x] = atomicLoad(&histogram[t]);
}

@compute @workgroup_size(THREADS)
fn scatter(
    @builtin(local_invocation_index) t: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    cursors[t] = counts[t * groups.x + group.x];
    let my_word = t / 32u;
    let my_bit = 1u << (t % 32u);

    for (var turn = 0u; turn < ROUNDS; turn++) {
        let i = (group.x * ROUNDS + turn) * THREADS + t;
        let has_key = i < arrayLength(&keys);
        var key = 0u;
        if has_key {
            key = keys[i];
            atomicOr(&holders[digit_of(key)][my_word], my_bit);
        }
        workgroupBarrier();

        let digit = digit_of(key);
        var rank = 0u;
        var total = 0u;
        for (var word = 0u; word < WORDS; word++) {
            let bits = atomicLoad(&holders[digit][word]);
            total += countOneBits(bits);
            if word < my_word {
                rank += countOneBits(bits);
            } else if word == my_word {
                rank += countOneBits(bits & (my_bit - 1u));
            }
        }
        if has_key {
            sorted[cursors[digit] + rank] = key;
        }
        workgroupBarrier();

        if has_key && rank == total - 1u {
            cursors[digit] += total;
        }
        for (var word = 0u; word < WORDS; word++) {
            atomicStore(&holders[t][word], 0u);
        }
        workgroupBarrier();
    }
}
