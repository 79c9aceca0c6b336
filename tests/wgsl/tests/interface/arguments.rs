//! The functions, structs and constants of a generated module.

use kernlet::lang::{Mat3x4, Vec4, vec3, vec4};
use kernlet::{Error, Kernel, Simd};

kernlet::include_wgsl!("tests/interface/arguments.wgsl", only(main), größe = 3);

use arguments::{List, Option, Totals, Weights};

fn option() -> Option {
    let turn = [[0.0f32, 0.0, 1.0, 9.0], [0.0, 0.0, 10.0, 9.0], [0.0, 0.0, 100.0, 9.0]];
    Option::new(2.0, 0, vec3(1.0, 2.0, 3.0), bytemuck::cast::<_, Mat3x4<f32>>(turn))
}

#[test]
fn bindings_come_in_order_and_each_in_its_own_form() {
    let mut totals = Totals::default();
    let mut list = List::new(0).with(&[vec4(10, 20, 30, 40); 2]);
    let weights = Weights::new([0.0, 0.0, 0.25]);
    arguments::main(option(), &weights, &mut totals, &mut list, 7)
        .run(arguments::main::grid([1, 1, 1]))
        .unwrap();
    assert_eq!(totals, Totals::new(12, 641.75));
    let items: &[Vec4<u32>] = &[vec4(10, 27, 32, 40), vec4(11, 27, 32, 40)];
    assert_eq!(List::split(&list), (&List::new(2), items));
}

#[test]
fn a_device_takes_buffers_of_the_same_types() {
    let device = kernlet::best().unwrap();
    let weights = device.upload(&[0.0f32, 0.0, 0.25]).unwrap();
    let mut totals = device.zeros::<Totals>(1).unwrap();
    let mut list = device.zeros::<u32>(List::words(5) + 3).unwrap();
    #[expect(clippy::needless_borrows_for_generic_args, reason = "a reference must do as well")]
    let call = arguments::main(&option(), &weights, &mut totals, &mut list, &7);
    call.launch(&device, [6, 2]).unwrap();
    assert_eq!(device.read(&totals).unwrap(), [Totals::new(12, 641.75)]);
    let list = device.read(&list).unwrap();
    let (header, items) = List::split(&list);
    assert_eq!((header.count, items.len(), items[4]), (5, 5, vec4(4, 7, 2, 0)));
}

#[test]
fn a_buffer_that_is_smaller_than_its_type_is_refused() {
    let (mut totals, mut list) = (Totals::default(), [0; 4]);
    let error = arguments::main(option(), &[0.0; 2], &mut totals, &mut list, 0).run(1).unwrap_err();
    assert_eq!(error.to_string(), "`Some` has 2 elements, but its type in the shader takes 3");
    let call = arguments::main(option(), &[0.0; 3], &mut totals, &mut list[..3], 0);
    let error = call.launch(&kernlet::cpu(), 1).unwrap_err();
    assert_eq!(error, Error::TooShort { argument: "list", len: 3, needed: 4 });
    assert_eq!(totals, Totals::default());
}

#[test]
fn structs_have_the_shaders_layout() {
    use core::mem::offset_of;
    assert_eq!((offset_of!(Option, r#dyn), offset_of!(Option, turn)), (16, 32));
    assert_eq!((size_of::<Option>(), size_of::<List>(), List::words(2)), (80, 16, 12));
}

#[test]
fn constants_and_overrides_are_exported() {
    assert_eq!((arguments::größe, arguments::twice), (3, 6));
    assert_eq!((arguments::s, arguments::SHIFT, arguments::other), (2, -3, -0.5));
    let kernel = arguments::main::DESCRIPTOR;
    assert_eq!((kernel.name, kernel.group), ("arguments::main", [6, 2, 1]));
}

#[test]
fn a_shader_for_a_browser_is_accepted() {
    kernlet::include_wgsl!("tests/interface/dialect.wgsl" as browser);
    assert_eq!((browser::STAGES, browser::main::DESCRIPTOR.group), (5, [32, 1, 1]));
    for simd in [Simd::Scalar, Simd::best()] {
        let mut out = [0; 4];
        browser::main(&[0, 5], &mut out).run_with(simd, 32).unwrap();
        assert_eq!([out[0], out[2], out[3]], [5, 21, 25]);
        assert!(out[1] >= 4, "WGSL promises subgroups of at least four");
    }
}
