// Every builtin on floats. Each invocation appends its results to a list of its own.

const RESULTS = 78u;

@group(0) @binding(0) var<storage> cases: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> results: array<f32>;

var<private> at: u32;

fn put(x: f32) {
    results[at] = x;
    at++;
}

fn put2(v: vec2f) {
    put(v.x);
    put(v.y);
}

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    at = id.x * RESULTS;
    let v = cases[id.x];
    // Anything; anything but zero; between -1 and 1; above zero.
    let x = v.x;
    let y = v.y;
    let unit = v.z;
    let positive = v.w;

    put(abs(x)); put(sign(x)); put(ceil(x)); put(floor(x)); put(round(x)); put(trunc(x));
    put(fract(x)); put(x % y); put(min(x, y)); put(max(x, y)); put(clamp(x, -1.0, positive));
    put(saturate(x)); put(step(y, x)); put(smoothstep(-1.0, positive, x)); put(mix(x, y, unit));
    put(fma(x, y, unit)); put(degrees(x)); put(radians(x)); put(quantizeToF16(unit));
    put(modf(x).fract); put(modf(x).whole); put(frexp(x).fract); put(f32(frexp(x).exp));
    put(ldexp(x, i32(y)));

    put(sqrt(positive)); put(inverseSqrt(positive)); put(exp(y)); put(exp2(y));
    put(log(positive)); put(log2(positive)); put(pow(positive, y));
    put(sin(y)); put(cos(y)); put(tan(unit)); put(asin(unit)); put(acos(unit)); put(atan(x));
    put(atan2(x, y)); put(sinh(y)); put(cosh(y)); put(tanh(y)); put(asinh(y));
    put(acosh(1.0 + positive)); put(atanh(0.5 * unit));

    let n = normalize(v.zw);
    put2(n); put(length(x)); put(length(v)); put(distance(v.xyz, v.yzw)); put(dot(v, v.wzyx));
    let across = cross(v.xyz, v.wzy);
    put2(across.xy); put(across.z);
    put2(reflect(v.xy, n)); put2(refract(vec2(0.6, -0.8), n, positive));
    put2(faceForward(v.xy, v.yz, n));
    put2(mix(v.xy, v.zw, unit)); put2(mix(v.xy, v.zw, v.zz)); put2(modf(v.xy).whole);
    put2(ldexp(frexp(v.xy).fract, frexp(v.xy).exp)); put2(select(v.xy, v.zw, v.xy < v.zw));
    put2(2.0 / v.yw - 1.0); put2(-v.xy % 2.0); put2(vec2f(vec2i(v.yw))); put(f32(x > y));
    put(f32(bool(x))); put(f32(u32(positive)));
}
