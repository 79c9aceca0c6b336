//! Kernels that are too large.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub fn array(y: &mut [u32]) {
        let mut big = [[0; 65536]; 65536];
        big[1][2] = y[0];
        y[1] = big[y[2] as usize][0];
    }

    #[kernel]
    pub fn words(table: [u32; 2000], y: &mut [u32]) {
        y[0] = table[0];
    }

    fn f0(x: u32) -> u32 {
        x * x + (x >> 3) * x + (x >> 5) * x + 1
    }

    fn f1(x: u32) -> u32 {
        f0(f0(f0(f0(f0(f0(f0(f0(x))))))))
    }

    fn f2(x: u32) -> u32 {
        f1(f1(f1(f1(f1(f1(f1(f1(x))))))))
    }

    fn f3(x: u32) -> u32 {
        f2(f2(f2(f2(f2(f2(f2(f2(x))))))))
    }

    fn f4(x: u32) -> u32 {
        f3(f3(f3(f3(f3(f3(f3(f3(x))))))))
    }

    fn f5(x: u32) -> u32 {
        f4(f4(f4(f4(f4(f4(f4(f4(x))))))))
    }

    fn f6(x: u32) -> u32 {
        f5(f5(f5(f5(f5(f5(f5(f5(x))))))))
    }

    #[kernel]
    pub fn inlined(y: &mut [u32]) {
        y[0] = f6(y[0]);
    }

    #[kernel]
    pub fn buffers(
        _a0: &[u8], _a1: &[u8], _a2: &[u8],
        _b0: &[u8], _b1: &[u8], _b2: &[u8],
        _c0: &[u8], _c1: &[u8], _c2: &[u8],
        _d0: &[u8], _d1: &[u8], _d2: &[u8],
        _e0: &[u8], _e1: &[u8], _e2: &[u8],
        _f0: &[u8], _f1: &[u8], _f2: &[u8],
        _g0: &[u8], _g1: &[u8], _g2: &[u8],
        _h0: &[u8], _h1: &[u8], _h2: &[u8],
        _i0: &[u8], _i1: &[u8], _i2: &[u8],
        _j0: &[u8], _j1: &[u8], _j2: &[u8],
        _k0: &[u8], _k1: &[u8], _k2: &[u8],
    ) {}
}

fn main() {}
