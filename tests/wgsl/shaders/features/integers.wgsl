// Every builtin on integers and bits, and all the packing ones.

struct Results {
    words: array<u32, 56>,
    floats: array<vec4f, 4>,
}

@group(0) @binding(0) var<storage> pairs: array<vec2u>;
@group(0) @binding(1) var<storage, read_write> results: array<Results>;

@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let a = pairs[id.x].x;
    let b = pairs[id.x].y;
    let i = i32(a);
    let j = bitcast<i32>(b);
    // These run past the end of the word.
    let offset = b % 37u;
    let count = (b >> 8u) % 35u;
    let signed_bytes = unpack4xI8(a);
    let bytes = unpack4xU8(a);
    // From about -2 to 2. With an odd divisor, none is a tie when it is packed.
    let f = vec4f(signed_bytes) / 63.0;
    let both = vec2(a, b);

    results[id.x].words = array(
        a + b, a - b, a * b, a / b, a % b, u32(i / j), u32(i % j), u32(-i),
        a << b, a >> b, u32(i >> b), u32(i << b), a & b, a | b, a ^ b, ~a,
        u32(abs(i)), u32(sign(i)), min(a, b), max(a, b), u32(min(i, j)), u32(max(i, j)),
        clamp(a, 5u, 1000u), u32(clamp(i, -5, 1000)),
        countOneBits(a), countLeadingZeros(a), countTrailingZeros(a), reverseBits(a),
        firstLeadingBit(a), u32(firstLeadingBit(i)), firstTrailingBit(a), u32(firstTrailingBit(i)),
        extractBits(a, offset, count), u32(extractBits(i, offset, count)),
        insertBits(a, b, offset, count), dot(both, both.yx),
        dot4U8Packed(a, b), u32(dot4I8Packed(a, b)), pack4xU8(bytes.wzyx * 3u),
        pack4xI8(signed_bytes.wzyx * 3), pack4xU8Clamp(bytes * 3u), pack4xI8Clamp(signed_bytes * 3),
        pack4x8unorm(f), pack4x8snorm(f), pack2x16unorm(f.xy), pack2x16snorm(f.zw),
        pack2x16float(vec2f(signed_bytes.xy) * 0.25), u32(all(both > vec2(9u))),
        u32(any(vec2(i, j) < vec2i())), u32(a < b) + 2u * u32(i <= j), u32(bool(a) & !bool(j)),
        (both << vec2(3u, 30u)).y, (both / 7u).y, u32((vec2(i, j) % -7).x),
        bitcast<u32>(f32(i)), bitcast<u32>(f32(a)),
    );
    results[id.x].floats = array(
        unpack4x8unorm(a),
        unpack4x8snorm(a),
        vec4(unpack2x16unorm(a), unpack2x16snorm(a)),
        // Not infinite, NaN or subnormal.
        vec4(unpack2x16float((a & 0xbfffbfffu) | 0x04000400u), f.xy),
    );
}
