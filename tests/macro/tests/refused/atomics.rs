//! What an atomic field cannot do.

#[renamed::kernels]
mod kernels {
    use renamed::lang::*;

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Counter<T> {
        hits: Atomic<T>,
    }

    #[kernel]
    pub fn read_only(y: &[Counter<u32>]) {
        y[0].hits.fetch_add(1);
    }

    #[kernel]
    pub fn copied(y: &mut [Counter<u32>]) {
        let copy = y[0];
        copy.hits.fetch_add(1);
    }

    #[kernel]
    pub fn made(y: &mut [Counter<u32>]) {
        y[0].hits = Atomic::new(1);
    }

    #[kernel]
    pub fn compared(y: &mut [Counter<u32>]) {
        assert!((&y[0].hits, 1) == (&y[1].hits, 1));
    }

    #[kernel]
    pub fn wide(y: &mut [Counter<u64>]) {
        y[0].hits.fetch_add(1);
    }
}

fn main() {}
