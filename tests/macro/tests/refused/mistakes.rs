//! Invalid Rust is reported once, by rustc.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub fn mismatch(y: &mut [u32]) {
        y[0] = 1.5;
    }

    #[kernel]
    pub fn method(y: &mut [u32]) {
        y[0] = y[1].powr(2);
    }

    #[kernel]
    pub fn name(y: &mut [u32]) {
        y[0] = missing;
    }

    #[kernel]
    pub fn operator(y: &mut [u32]) {
        y[0] = (1.5 & y[1] as f32) as u32;
    }
}

fn main() {
    kernels::mismatch(&mut [0]).run(1).unwrap();
}
