// One step of a flock, in which every bird looks at every other.

struct Bird {
    place: vec2<f32>,
    heading: vec2<f32>,
}

struct Flock {
    birds: array<Bird>,
}

struct Rules {
    dt: f32,
    sight: f32,
    elbow_room: f32,
    cohesion: f32,
    alignment: f32,
    separation: f32,
    top_speed: f32,
}

@group(0) @binding(0) var<uniform> rules: Rules;
@group(1) @binding(0) var<storage, read> before: Flock;
@group(1) @binding(1) var<storage, read_write> after: Flock;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let count = arrayLength(&before.birds);
    let me = id.x;
    if (me >= count) {
        return;
    }
    let place = before.birds[me].place;
    var heading = before.birds[me].heading;

    var centre = vec2<f32>(0.0);
    var drift = vec2<f32>(0.0);
    var away = vec2<f32>(0.0);
    var seen = 0;
    for (var i = 0u; i < count; i++) {
        if (i == me) {
            continue;
        }
        let other = before.birds[i];
        let apart = distance(other.place, place);
        if (apart < rules.sight) {
            centre += other.place;
            drift += other.heading;
            seen++;
        }
        if (apart < rules.elbow_room) {
            away += place - other.place;
        }
    }
    if (seen > 0) {
        heading += (centre / f32(seen) - place) * rules.cohesion;
        heading += drift / f32(seen) * rules.alignment;
    }
    heading += away * rules.separation;
    heading *= min(1.0, rules.top_speed / length(heading));

    after.birds[me].place = clamp(place + heading * rules.dt, vec2(-1.0), vec2(1.0));
    after.birds[me].heading = heading;
}
