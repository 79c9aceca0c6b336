// Copies bytes that wgpu's own copy cannot: from or to part of a word, or within one buffer.
//
// Each word of the destination belongs to one invocation.

struct Job {
    // Where the bytes start in `source` and in `sink`.
    source_at: u32,
    sink_at: u32,
    len: u32,
    invocations: u32,
}

@group(0) @binding(0) var<storage, read_write> job: Job;
@group(0) @binding(1) var<storage, read_write> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> sink: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let task = job;
    let end = task.sink_at + task.len;
    for (var word = task.sink_at / 4u + id.x; word * 4u < end; word += task.invocations) {
        let start = max(word * 4u, task.sink_at);
        let count = min(word * 4u + 4u, end) - start;
        let at = task.source_at + start - task.sink_at;
        var bits = source[at / 4u] >> (at % 4u * 8u);
        if at % 4u + count > 4u {
            bits |= source[at / 4u + 1u] << (32u - at % 4u * 8u);
        }
        if count < 4u {
            bits = insertBits(sink[word], bits, start % 4u * 8u, count * 8u);
        }
        sink[word] = bits;
    }
}
