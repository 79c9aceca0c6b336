//! The functions of `peers.ispc`, once for each target that the build script compiled.

use kernlet::Simd;

/// Declares [`Target`] and the macro that fills one in, from one list of signatures.
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        /// The exported functions, for one ISPC target. They check no bounds.
        pub struct Target {
            pub name: &'static str,
            $(pub $name: unsafe extern "C" fn($($type),*),)*
        }

        #[allow(unused_macros, reason = "there are no targets when ISPC is missing")]
        macro_rules! target {
            ($suffix:literal) => {{
                unsafe extern "C" {$(
                    #[link_name = concat!(stringify!($name), "_", $suffix)]
                    fn $name($($argument: $type),*);
                )*}
                Target { name: concat!("avx2-", $suffix), $($name),* }
            }};
        }
    };
}

exports! {
    fn saxpy(a: f32, x: *const f32, y: *mut f32, n: i32);
    fn fir(x: *const f32, taps: *const f32, tap_count: i32, y: *mut f32, n: i32);
    fn mandelbrot(side: i32, limit: i32, counts: *mut u32);
    fn stencil(old: *const f32, width: i32, height: i32, next: *mut f32);
    fn histogram(values: *const u32, n: i32, bins: *mut u32);
}

/// The targets that were compiled, if this processor can run them.
pub fn targets() -> &'static [Target] {
    const COMPILED: &[Target] = include!(concat!(env!("OUT_DIR"), "/targets.rs"));
    if Simd::Avx2.is_available() { COMPILED } else { &[] }
}
