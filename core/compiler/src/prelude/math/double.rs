//! What the math functions need to know about `f64`: its layout, constants and polynomials.
//!
//! Each polynomial `P` was fitted by Remez exchange for the least relative error in the function
//! that it serves. The errors stated are those of the rounded coefficients.

pub(super) type Float = f64;
pub(super) type Bits = u64;
pub(super) type Int = i64;

pub(super) const WIDTH: u32 = 64;
/// Bits after the binary point.
pub(super) const PLACES: u32 = 52;
pub(super) const BIAS: i32 = 1023;

// Each high part is short enough that its product with any exponent is exact.
pub(super) const LN_2_HIGH: Float = 6.931_471_805_598_903e-1;
pub(super) const LN_2_LOW: Float = 5.497_923_018_708_371e-14;
pub(super) const LOG10_2_HIGH: Float = 3.010_299_956_639_528_3e-1;
pub(super) const LOG10_2_LOW: Float = 2.836_339_455_104_496_4e-14;

// π/2 as a sum. For angles up to the limit, the multiples of the first three parts are exact.
pub(super) const QUARTER_TURN_1: Float = 1.570_796_325_802_803;
pub(super) const QUARTER_TURN_2: Float = 9.920_935_739_593_517e-10;
pub(super) const QUARTER_TURN_3: Float = 5.721_188_725_819_446e-18;
pub(super) const QUARTER_TURN_4: Float = 2.903_855_973_979_360_5e-28;
pub(super) const QUARTER_TURN_LIMIT: Float = 6_500_000.0;

/// What rounding to a `Float` takes from `π/2`.
pub(super) const FRAC_PI_2_LOW: Float = 6.123_233_995_736_766e-17;
/// The first word of `π/4` after the binary point.
pub(super) const FRAC_PI_4_WORD: Bits = 0xc90f_daa2_2168_c235;
/// `2/π` in binary, with one word before the point.
pub(super) const FRAC_2_PI_WORDS: [Bits; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// The high word of a product.
pub(super) fn product_high(a: Bits, b: Bits) -> Bits {
    let (a_high, a_low, b_high, b_low) = (a >> 32, a & 0xffff_ffff, b >> 32, b & 0xffff_ffff);
    let first = a_high * b_low + ((a_low * b_low) >> 32);
    let second = a_low * b_high + (first & 0xffff_ffff);
    a_high * b_high + (first >> 32) + (second >> 32)
}

/// `e^z = 1 + z + z² P(z)` for `|z| <= 0.3467`, within `2^-54`.
pub(super) fn exp_series(z: Float) -> Float {
    let p = 2.505_392_929_634_596e-8 * z + 2.762_607_266_235_162e-7;
    let p = p * z + 2.755_740_719_285_842_4e-6;
    let p = p * z + 2.480_150_519_150_909e-5;
    let p = p * z + 1.984_126_971_924_395e-4;
    let p = p * z + 1.388_888_893_162_812_4e-3;
    let p = p * z + 8.333_333_333_389_512e-3;
    let p = p * z + 4.166_666_666_657_658_4e-2;
    let p = p * z + 1.666_666_666_666_658_8e-1;
    p * z + 5.000_000_000_000_006e-1
}

/// `2 atanh(u / 2) = u + u³ P(u²)` for `|u| <= 0.3432`, within `2^-59`.
pub(super) fn ln_series(z: Float) -> Float {
    let p = 4.515_379_835_999_302e-6 * z + 1.869_391_143_718_416_4e-5;
    let p = p * z + 8.878_693_341_548_752e-5;
    let p = p * z + 4.340_273_161_565_181_4e-4;
    let p = p * z + 2.232_142_870_481_295_4e-3;
    let p = p * z + 1.249_999_999_981_759e-2;
    p * z + 8.333_333_333_333_418e-2
}

/// `2 atanh(u / 2) = u + u³ / 12 + u⁵ P(u²)` for `|u| <= 0.3432`, within `2^-66`.
pub(super) fn ln_wide_series(z: Float) -> Float {
    let p = 1.006_838_185_786_447_8e-6 * z + 4.045_643_697_397_717e-6;
    let p = p * z + 1.878_266_542_822_638e-5;
    let p = p * z + 8.877_824_375_553_183e-5;
    let p = p * z + 4.340_277_836_021_600_7e-4;
    let p = p * z + 2.232_142_857_038_815_2e-3;
    p * z + 1.250_000_000_000_070_7e-2
}

/// `sin r = r + r³ P(r²)` for `|r| <= 0.787`, within `2^-57`.
pub(super) fn sin_series(z: Float) -> Float {
    let p = 1.589_543_331_897_355_8e-10 * z - 2.505_073_438_923_836_2e-8;
    let p = p * z + 2.755_731_353_851_205e-6;
    let p = p * z - 1.984_126_982_935_852_2e-4;
    let p = p * z + 8.333_333_333_321_84e-3;
    p * z - 1.666_666_666_666_663e-1
}

/// `cos r = 1 + r² P(r²)` for `|r| <= 0.787`, within `2^-63`.
pub(super) fn cos_series(z: Float) -> Float {
    let p = -1.135_733_805_276_629_7e-11 * z + 2.087_567_810_814_747e-9;
    let p = p * z - 2.755_731_401_527_102_3e-7;
    let p = p * z + 2.480_158_728_829_579_3e-5;
    let p = p * z - 1.388_888_888_887_218_6e-3;
    let p = p * z + 4.166_666_666_666_659e-2;
    p * z - 5.0e-1
}

/// `asin s = s + s³ P(s²)` for `|s| <= 0.5`, within `2^-55`.
pub(super) fn asin_series(z: Float) -> Float {
    let p = 3.191_416_407_394_041e-2 * z - 1.622_695_015_352_843e-2;
    let p = p * z + 1.952_994_259_141_702_8e-2;
    let p = p * z + 6.527_376_925_639_663e-3;
    let p = p * z + 1.216_934_685_994_112e-2;
    let p = p * z + 1.388_521_529_312_102_3e-2;
    let p = p * z + 1.735_970_677_033_118_3e-2;
    let p = p * z + 2.237_175_791_909_064_6e-2;
    let p = p * z + 3.038_195_914_239_387e-2;
    let p = p * z + 4.464_285_682_819_834_5e-2;
    let p = p * z + 7.500_000_000_337_165e-2;
    p * z + 1.666_666_666_666_540_8e-1
}

/// `atan t = t + t³ P(t²)` for `|t| <= 1`, within `2^-56`.
pub(super) fn atan_series(z: Float) -> Float {
    let p = 1.322_978_723_420_149_2e-5 * z - 1.522_096_147_462_282_8e-4;
    let p = p * z + 8.315_551_235_324_291e-4;
    let p = p * z - 2.885_603_612_292_540_5e-3;
    let p = p * z + 7.197_885_468_354_524e-3;
    let p = p * z - 1.390_259_116_855_491e-2;
    let p = p * z + 2.198_710_214_723_725e-2;
    let p = p * z - 2.990_577_317_804_046_4e-2;
    let p = p * z + 3.664_317_906_681_912_5e-2;
    let p = p * z - 4.219_244_628_116_45e-2;
    let p = p * z + 4.722_348_802_440_318e-2;
    let p = p * z - 5.253_526_923_158_301e-2;
    let p = p * z + 5.880_529_843_253_124_6e-2;
    let p = p * z - 6.666_404_429_951_969e-2;
    let p = p * z + 7.692_279_889_835_774e-2;
    let p = p * z - 9.090_907_007_890_513e-2;
    let p = p * z + 1.111_111_100_734_816e-1;
    let p = p * z - 1.428_571_428_258_833_3e-1;
    let p = p * z + 1.999_999_999_995_175_4e-1;
    p * z - 3.333_333_333_333_307e-1
}
