// One step of a fountain: particles fall, are drawn to a point, bounce, and are born again.

struct Particle {
    position: vec3f,
    life: f32,
    velocity: vec3f,
    seed: u32,
}

struct World {
    gravity: vec3f,
    dt: f32,
    attractor: vec3f,
    pull: f32,
    drag: f32,
    bounce: f32,
}

@group(0) @binding(0) var<uniform> world: World;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;

// From 0 to 1, by PCG.
fn random(state: ptr<function, u32>) -> f32 {
    *state = *state * 747796405u + 2891336453u;
    let mixed = ((*state >> ((*state >> 28u) + 4u)) ^ *state) * 277803737u;
    return f32(((mixed >> 22u) ^ mixed) >> 8u) / 16777216.0;
}

fn spawn(old_seed: u32) -> Particle {
    var seed = old_seed;
    let angle = random(&seed) * 6.2831853;
    let speed = mix(4.0, 6.0, random(&seed));
    let life = 1.0 + 2.0 * random(&seed);
    return Particle(vec3f(), life, vec3f(cos(angle), speed, sin(angle)), seed);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&particles) {
        return;
    }
    var p = particles[id.x];

    let toward = world.attractor - p.position;
    let pull = normalize(toward) * world.pull / (dot(toward, toward) + 1.0);
    p.velocity += (world.gravity + pull - world.drag * p.velocity) * world.dt;
    p.position += p.velocity * world.dt;
    if p.position.y < 0.0 {
        p.position.y = -p.position.y;
        p.velocity = reflect(p.velocity, vec3f(0.0, 1.0, 0.0)) * world.bounce;
    }

    p.life -= world.dt;
    if p.life <= 0.0 {
        p = spawn(p.seed);
    }
    particles[id.x] = p;
}
