//! What each stage makes of the kernels in `filters.in`. `INSTA_UPDATE=always` accepts a change.

use kernlet_compiler::back::{rust, wgsl};
use kernlet_compiler::{front, passes};

#[test]
fn filters() {
    let kernels = front::kernels(include_str!("filters.in").parse().unwrap()).unwrap();
    assert_eq!(kernels.len(), 3);
    for kernel in kernels {
        let kernel = passes::run(kernel).unwrap();
        let name = &kernel.name;
        insta::assert_snapshot!(format!("{name}.ir"), kernel);
        insta::assert_snapshot!(format!("{name}.rust"), rust::emit(&kernel).code);
        insta::assert_snapshot!(format!("{name}.wgsl"), wgsl::write(&kernel).source);
    }
}
