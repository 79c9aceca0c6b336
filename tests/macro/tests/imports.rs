//! Kernels that use other kernel modules, in this crate and in another.

use kernlet_macro_tests::library::{Line, PICK_LINE};
use renamed::Error;

#[renamed::kernels]
mod base {
    pub const SIDE: usize = 4;

    #[derive(Clone, Copy)]
    pub struct Pair(pub u32, pub u32);

    pub fn twice(x: u32) -> u32 {
        super::left::same(x) * 2
    }
}

#[renamed::kernels]
mod left {
    use super::base::{Pair, twice};

    fn helper(x: u32) -> u32 {
        twice(x) + 1
    }

    pub fn same(x: u32) -> u32 {
        x
    }

    pub fn make(x: u32) -> Pair {
        Pair(x, helper(x))
    }
}

#[renamed::kernels]
mod right {
    use crate::base::*;

    pub fn helper(pair: Pair) -> u32 {
        twice(pair.1) - pair.0
    }

    pub trait Halve: Copy {
        fn half(self) -> Self;

        fn quarter(self) -> Self {
            self.half().half()
        }
    }

    impl Halve for u32 {
        fn half(self) -> Self {
            self / 2
        }
    }
}

#[renamed::kernels]
mod users {
    use super::base::SIDE;
    use super::left::*;
    use super::right::*;
    use kernlet_macro_tests::library::{self, Line, stretch as widen};
    use renamed::lang::*;

    #[kernel(group = SIDE)]
    pub fn diamond(y: &mut [u32]) {
        let i = global_id().x;
        y[i] = helper(make(i as u32)) + 40u32.quarter();
    }

    #[kernel(group = 2)]
    pub fn foreign(lines: &[Line], line: Line, y: &mut [f32]) {
        let i = global_id().x;
        y[i] = lines[i].at_root(9.0) + line.at_root(4.0) + widen(i as u32) as f32;
    }

    #[kernel(group = 1)]
    pub fn overrun(table: &[u32], y: &mut [u32]) {
        y[0] = library::pick(table, 3);
    }
}

#[test]
fn a_diamond_with_a_cycle_and_clashing_names() {
    let mut y = [0; 4];
    users::diamond(&mut y).run(4).unwrap();
    assert_eq!(y, [12, 15, 18, 21]);
}

#[test]
fn private_helpers_and_fields_of_another_crate() {
    let (lines, mut y) = ([Line::new(1.0, 0.5), Line::new(2.0, 0.25)], [0.0; 2]);
    users::foreign(&lines, Line::new(10.0, 1000.0), &mut y).run(2).unwrap();
    assert_eq!(y, [1223.5, 1228.25]);
}

#[test]
fn a_fault_in_another_crate_names_its_line_and_the_argument() {
    let Err(Error::Fault(fault)) = users::overrun(&[1, 2, 3], &mut [0]).run(1) else { panic!() };
    assert!(fault.file.ends_with("lib.rs"), "{fault}");
    assert_eq!((fault.line, fault.subject), (PICK_LINE, "table"));
}
