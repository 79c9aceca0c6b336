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
        let native = rust::emit(&kernel);
        insta::assert_snapshot!(format!("{name}.rust"), native.code);
        if let Some(serial) = native.serial {
            insta::assert_snapshot!(format!("{name}.serial"), serial);
        }
        insta::assert_snapshot!(format!("{name}.wgsl"), wgsl::write(&kernel).source);
    }
}

#[test]
fn wrapped_edges_are_vector_moves() {
    let module = "mod m {
        use kernlet::lang::*;
        #[kernel(group = [16, 16])]
        pub fn shift(x: &[f32], w: usize, y: &mut [f32]) {
            let id = global_id();
            y[id.y * w + id.x] = x[id.y * w + (id.x + w - 1) % w] + x[id.y * w + (id.x + 1) % w];
        }
    }";
    let kernel = front::kernels(module.parse().unwrap()).unwrap().remove(0);
    let code = rust::emit(&passes::run(kernel).unwrap()).code;
    // Away from the edges each load is a row, and at an edge it is two runs of neighbours.
    let count = |call: &str| code.matches(call).count();
    assert_eq!([count("a0.row("), count("a0.runs("), count(".gather(")], [2, 2, 0], "{code}");
}
