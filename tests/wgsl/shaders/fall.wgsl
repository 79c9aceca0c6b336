struct Particle { position: vec3f, velocity: vec3f }
struct Params { gravity: vec3f, seconds: f32 }

override GROUP: u32 = 64;
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    particles[id.x].velocity += params.gravity * params.seconds;
    particles[id.x].position += particles[id.x].velocity * params.seconds;
}
