// Marches rays through a distance field, and lights what they hit, with soft shadows.

struct Camera {
    // Its columns point right, up and ahead.
    axes: mat3x3f,
    eye: vec3f,
    zoom: f32,
    size: vec2u,
}

struct Hit {
    distance: f32,
    material: i32,
}

const FAR = 30.0;
const SUN = vec3f(0.48, 0.8, -0.36);
const SKY = vec3f(0.25, 0.5, 1.0);

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<storage, read_write> pixels: array<u32>;

fn rounded_box(p: vec3f, half: vec3f, radius: f32) -> f32 {
    let q = abs(p) - half;
    return length(max(q, vec3f(0.0))) + min(max(q.x, max(q.y, q.z)), 0.0) - radius;
}

fn ring(p: vec3f, radii: vec2f) -> f32 {
    return length(vec2f(length(p.xz) - radii.x, p.y)) - radii.y;
}

fn blend(a: f32, b: f32, reach: f32) -> f32 {
    let h = saturate(0.5 + 0.5 * (b - a) / reach);
    return mix(b, a, h) - reach * h * (1.0 - h);
}

fn scene(p: vec3f) -> Hit {
    var hit = Hit(p.y, 0);
    let ball = length(p - vec3f(0.0, 1.0, 0.0)) - 1.0;
    let blob = blend(ball, ring(p - vec3f(0.0, 0.4, 0.0), vec2f(1.4, 0.25)), 0.3);
    if blob < hit.distance {
        hit = Hit(blob, 1);
    }
    let post = rounded_box(vec3f(abs(p.x) - 2.8, p.y - 0.8, p.z), vec3f(0.3, 0.7, 0.3), 0.1);
    if post < hit.distance {
        hit = Hit(post, 2);
    }
    return hit;
}

fn march(origin: vec3f, ray: vec3f) -> Hit {
    var t = 0.0;
    for (var i = 0; i < 128 && t < FAR; i++) {
        let hit = scene(origin + t * ray);
        if hit.distance < 0.0005 * t {
            return Hit(t, hit.material);
        }
        t += hit.distance;
    }
    return Hit(FAR, -1);
}

fn normal(p: vec3f) -> vec3f {
    let e = vec2f(0.002, -0.002);
    return normalize(
        e.xyy * scene(p + e.xyy).distance + e.yyx * scene(p + e.yyx).distance +
        e.yxy * scene(p + e.yxy).distance + e.xxx * scene(p + e.xxx).distance
    );
}

fn sunlight(p: vec3f) -> f32 {
    var light = 1.0;
    var t = 0.05;
    while t < 6.0 && light > 0.001 {
        let room = scene(p + t * SUN).distance;
        light = min(light, 8.0 * room / t);
        t += clamp(room, 0.05, 0.5);
    }
    return smoothstep(0.0, 1.0, light);
}

fn paint(material: i32, p: vec3f) -> vec3f {
    switch material {
        case 0: {
            let square = vec2i(floor(p.xz));
            return vec3f(select(0.3, 0.6, ((square.x + square.y) & 1) == 0));
        }
        case 1: {
            return vec3f(0.8, 0.1, 0.05);
        }
        default: {
            return vec3f(0.1, 0.6, 0.2);
        }
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= camera.size.x || id.y >= camera.size.y {
        return;
    }
    let uv = (2.0 * vec2f(id.xy) + 1.0 - vec2f(camera.size)) / f32(camera.size.y);
    let ray = camera.axes * normalize(vec3f(uv.x, -uv.y, camera.zoom));

    var colour = SKY;
    let hit = march(camera.eye, ray);
    if hit.material >= 0 {
        let p = camera.eye + hit.distance * ray;
        let n = normal(p);
        let sun = max(dot(n, SUN), 0.0) * sunlight(p);
        let glint = pow(max(dot(reflect(ray, n), SUN), 0.0), 32.0);
        colour = paint(hit.material, p) * (0.15 + sun) + glint * sun;
        colour = mix(SKY, colour, exp(-0.003 * hit.distance * hit.distance));
    }
    let shown = pow(colour, vec3f(1.0 / 2.2));
    pixels[id.y * camera.size.x + id.x] = pack4x8unorm(vec4f(shown, 1.0));
}
