// Matrices of all nine shapes, in buffers and as values, and swizzles.

struct Shapes {
    m22: mat2x2f,
    m23: mat2x3f,
    m24: mat2x4f,
    m32: mat3x2f,
    m33: mat3x3f,
    m34: mat3x4f,
    m42: mat4x2f,
    m43: mat4x3f,
    m44: mat4x4f,
    v: vec4f,
}

@group(0) @binding(0) var<uniform> turn: mat3x3<f32>;
@group(0) @binding(1) var<storage> given: array<Shapes>;
@group(0) @binding(2) var<storage, read_write> made: array<Shapes>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let s = given[id.x];
    let out = &made[id.x];
    (*out).m22 = s.m32 * s.m23 - s.m22;
    (*out).m23 = turn * transpose(s.m32);
    (*out).m24 = 2.0 * s.m24 + transpose(s.m42);
    (*out).m32 = mat3x2(s.m42 * s.v, s.v * s.m24, s.v.ab);
    (*out).m34 = s.m44 * s.m34 * 0.5;
    (*out).m42 = mat4x2f(s.v.x, s.v.y, 1, 2, 3, 4, s.v.z, s.v.w);
    (*out).m43 = mat4x3(s.v.wzy, s.v.xxz, s.v.rgba.gbr, s.m43[id.x % 4u]);

    // Columns and components that are chosen at run time.
    var m = s.m33;
    m[id.x % 3u] = s.m33[2].zxy;
    m[1][(id.x + 1u) % 3u] += s.v[id.x % 4u];
    (*out).m33 = m;
    (*out).m44 = mat4x4f();
    (*out).m44[id.x % 4u].z = 7.0;
    (*out).v = vec4(determinant(s.m22), determinant(s.m33), determinant(s.m44), turn[id.x % 3u].y);
}
