// What browsers accept and naga does not.
enable subgroups, chromium_disable_uniformity_analysis;
requires unrestricted_pointer_parameters, texture_formats_tier1;
diagnostic(off, subgroup_uniformity);

override STAGES = u32(log2(f32(UNITS)));
override UNITS = 32u;

@group(0) @binding(0) var<uniform> steps: array<u32, 2>;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;
var<workgroup> leaders: atomic<u32>;

fn count(into: ptr<workgroup, atomic<u32>>) {
    atomicAdd(into, steps[1]);
}

fn put(into: ptr<storage, array<u32>, read_write>, at: u32, value: u32) {
    into[at] = value;
}

fn next_multiple(start: u32, step: u32) -> u32 {
    var n = start;
    loop {
        switch n % step {
            case 0u: { return n; }
            default: { break; }
        }
        n++;
    }
}

@compute @workgroup_size(u32(pow(2.0, f32(STAGES))))
fn main(
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    let others = subgroupShuffleXor(lane, 1) + 10 * subgroupBroadcast(lane, 2);
    if subgroupElect() {
        count(&leaders);
    }
    let total = workgroupUniformLoad(&leaders);
    if subgroupElect() {
        put(&out, 0u, total / subgroups);
        put(&out, 1u, size);
        put(&out, 2u, others);
        put(&out, 3u, next_multiple(others, steps[1]));
        put(&out, 4u, 1u);
    }
}
