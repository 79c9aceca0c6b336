//! Indices that are out of bounds.

use crate::{bug, marked, who};
use kernlet::check::Bug;
use kernlet::{Error, FaultKind, checker};

fn line(mark: &str) -> u32 {
    marked(include_str!("bounds.rs"), mark)
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 4, only = gpu)]
    pub fn checked(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = x[i + 1]; // <checked>
    }

    /// # Safety
    /// `x` has `end` elements, `column` is below 2, and `y` has an element for each unit.
    #[kernel(group = 4, only = gpu)]
    pub unsafe fn unchecked(x: &[u32], end: usize, column: usize, y: &mut [u32]) {
        let rows = shared::<[[u32; 2]; 4]>();
        // SAFETY: the caller's promise.
        unsafe {
            let first = x.get_unchecked(0..end)[0]; // <range>
            let zero = *rows[0].get_unchecked(column); // <row>
            *y.get_unchecked_mut(global_id().x) = first + zero; // <store>
        }
    }
}

#[test]
fn a_checked_index_faults_as_ever_and_names_its_unit() {
    let error = kernels::checked(&[0; 6], &mut [0; 8]).launch(&checker(), 8).unwrap_err();
    let end = "of `x`, in unit 5 (group 1, local 1), where the index is 6 and the length is 6";
    assert!(error.to_string().ends_with(end), "{error}");
    let Error::Fault(fault) = error else { panic!("{error}") };
    assert_eq!((fault.kind, fault.line), (FaultKind::OutOfBounds, line("checked")));
}

#[test]
fn an_unchecked_index_is_reported_before_it_does_harm() {
    let launch = |end, column, y: &mut [u32]| {
        // SAFETY: the checker makes no access that is out of bounds.
        unsafe { kernels::unchecked(&[7; 3], end, column, y) }.launch(&checker(), 8)
    };
    let mut y = [0; 8];
    for (outcome, wanted) in [
        (launch(4, 1, &mut y), ("x", 4, 3, (0, line("range")))),
        // This is inside the group memory, but not inside its row.
        (launch(3, 2, &mut y), ("rows", 2, 2, (0, line("row")))),
        (launch(3, 1, &mut y[..6]), ("y", 6, 6, (6, line("store")))),
    ] {
        let Bug::OutOfBounds { array, index, len, at, .. } = bug(outcome) else {
            panic!("{wanted:?}")
        };
        assert_eq!((array, index, len, who(at)), wanted);
    }
    assert_eq!(y[6..], [0, 0]);
    launch(3, 1, &mut y).unwrap();
    assert_eq!(y, [7; 8]);
}
