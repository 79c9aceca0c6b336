//! Bugs in an imported shader.

use crate::{bug, marked, who};
use kernlet::check::{Bug, Checks};
use kernlet::{checker, checker_with};

kernlet::include_wgsl!("tests/checker/planted.wgsl");

fn line(mark: &str) -> u32 {
    marked(include_str!("planted.wgsl"), mark)
}

#[test]
fn a_race_names_the_lines_of_the_shader() {
    planted::halve(&mut [0; 4], 1).launch(&checker(), 4).unwrap();
    let bug = bug(planted::halve(&mut [0; 4], 2).launch(&checker(), 4));
    let Bug::Race { element, first, second, .. } = bug else { panic!("{bug}") };
    assert_eq!(element.to_string(), "data[0]");
    assert_eq!([who(first.at), who(second.at)], [(0, line("halve")), (1, line("halve"))]);
    assert!(first.at.file.ends_with("tests/checker/planted.wgsl"), "{}", first.at.file);
}

#[test]
fn an_index_out_of_bounds_is_reported_unless_it_is_allowed() {
    let mut data = [1, 2, 3, 4];
    let bug = bug(planted::shift(&mut data).launch(&checker(), 4));
    let Bug::OutOfBounds { array, index, len, at, is_defined: true, .. } = bug else {
        panic!("{bug}")
    };
    assert_eq!((array, index, len, who(at)), ("data", 4, 4, (3, line("shift"))));
    let lenient = checker_with(Checks::new().allow_shader_bounds());
    planted::shift(&mut data).launch(&lenient, 4).unwrap();
    assert_eq!(data, [2, 3, 4, 0]);
}

#[test]
fn an_early_return_and_a_loop_on_a_flag_are_fine() {
    let mut data = [3, 1, 7, 2, 5, 0];
    planted::spread(&mut data).launch(&checker(), 8).unwrap();
    assert_eq!(data, [3, 3, 7, 7, 7, 7]);
}

#[test]
fn a_barrier_that_only_some_wait_at_is_reported() {
    planted::some_wait(8).launch(&checker(), 8).unwrap();
    let bug = bug(planted::some_wait(5).launch(&checker(), 8));
    assert!(matches!(bug, Bug::SkippedBarrier { at, .. } if who(at) == (5, line("some"))), "{bug}");
}

#[test]
fn a_barrier_does_not_order_a_unit_that_goes_past_it() {
    let launch = |mut data: [u32; 8], limit| {
        planted::some_never_wait(&mut data, limit).launch(&checker(), 8)
    };
    launch([1; 8], 8).unwrap();
    launch([3, 2, 1, 0, 7, 7, 7, 7], 4).unwrap();
    let bug = bug(launch([3, 2, 1, 0, 7, 7, 2, 7], 4));
    let Bug::MissingBarrier { element, first, second, .. } = bug else { panic!("{bug}") };
    assert_eq!(element.to_string(), "tile[2]");
    assert_eq!([who(first.at), who(second.at)], [(2, line("share")), (6, line("fetch"))]);
}

#[test]
fn a_field_that_is_loaded_and_ignored_does_not_race() {
    let mut bodies = [1, 2, 3, 4].map(|place| planted::Body { place, pull: 0 });
    planted::attract(&mut bodies).launch(&checker(), 4).unwrap();
    assert_eq!(bodies.map(|it| it.pull), [10; 4]);
}

#[test]
fn a_shader_may_count_on_four_lanes_and_no_more() {
    let mut data = [0; 8];
    planted::swap(&mut data, 3).launch(&checker(), 8).unwrap();
    assert_eq!(data, [3, 2, 1, 0, 7, 6, 5, 4]);
    let bug = bug(planted::swap(&mut data, 4).launch(&checker(), 8));
    assert!(matches!(bug, Bug::SubgroupSize { sizes: [32, 4], .. }), "{bug}");
}
