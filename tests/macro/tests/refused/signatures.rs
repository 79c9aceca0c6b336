//! Arguments and attributes that a kernel cannot have.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[derive(Clone, Copy)]
    pub struct Loose(u32, u32);

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Padded(u8, u32);

    #[kernel]
    pub fn loose(y: &mut [Loose]) {
        y[0].0 = y[0].1;
    }

    #[kernel]
    pub fn padded(y: &mut [Padded]) {
        y[0].1 = y[0].0.into();
    }

    #[kernel]
    pub fn sizes(y: &mut [usize]) {
        y[0] = 1;
    }

    #[kernel]
    pub fn one(y: &mut u32) {
        *y = 1;
    }

    #[kernel]
    pub fn shared_atomics(y: &[Atomic<u32>]) {
        y[0].store(1);
    }

    #[kernel]
    pub fn returns(y: &[u32]) -> u32 {
        y[0]
    }

    #[kernel(group = [64, 32])]
    pub fn crowd(y: &mut [u32]) {
        y[0] = 1;
    }

    #[kernel(grup = 64)]
    pub fn typo(y: &mut [u32]) {
        y[0] = 1;
    }

    #[kernel]
    pub fn generic<T: Number>(y: &mut [T]) {
        y[0] = T::ONE;
    }
}

fn main() {
    kernels::sizes(&mut [0]).run(1).unwrap();
    kernels::generic::<f32>(&mut [0.0]).run(1).unwrap();
}
