// f16 in buffers, in a uniform and in arithmetic.

enable f16;

struct Sample {
    weight: f16,
    colour: vec3h,
    turn: mat2x2h,
    total: f32,
}

@group(0) @binding(0) var<uniform> gain: vec2<f16>;
@group(0) @binding(1) var<storage, read_write> samples: array<Sample>;
@group(0) @binding(2) var<storage, read_write> singles: array<f16>;

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&samples) {
        return;
    }
    let s = samples[id.x];
    let turned = s.turn * gain;
    samples[id.x].colour = clamp(s.colour * s.weight + 0.5h, vec3h(-4.0), vec3h(4.0));
    samples[id.x].turn[1] = turned;
    samples[id.x].total = f32(dot(s.colour, s.colour.zyx)) + f32(floor(s.weight));
    // Each shares a word with another invocation's.
    singles[id.x] = f16(s.total) + sqrt(abs(singles[id.x])) + f16(id.x);
}
