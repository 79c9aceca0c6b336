//! Each limit on a kernel's source: a kernel at it is taken, and one past it is refused by name.

use kernlet_compiler::front;

fn lower(items: String) -> Result<(), String> {
    let lower = move || {
        let module = format!("mod m {{ use kernlet::lang::*; {items} }}");
        front::kernels(module.parse().unwrap()).map(drop).map_err(|error| error.to_string())
    };
    // This is the stack that rustc gives a macro.
    std::thread::Builder::new().stack_size(8 << 20).spawn(lower).unwrap().join().unwrap()
}

#[track_caller]
fn assert_limit(most: usize, refusal: &str, items: impl Fn(usize) -> String) {
    assert_eq!(lower(items(most)), Ok(()));
    let error = lower(items(most + 1)).unwrap_err();
    assert!(error.contains(refusal), "{error}");
}

fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn units_in_a_group() {
    let kernel = |group| format!("#[kernel(group = {group})] fn k() {{}}");
    assert_limit(1024, "1 to 1024 units", |n| kernel(n.to_string()));
    assert_limit(16, "1 to 1024 units", |n| kernel(format!("[8, 8, {n}]")));
}

#[test]
fn slice_arguments() {
    assert_limit(32, "up to 32 slices", |n| {
        format!("#[kernel] fn k({}) {{}}", repeat(n, |i| format!("x{i}: &[u8],")))
    });
}

#[test]
fn other_arguments() {
    for (most, ty) in [(1024, "u8"), (512, "u64")] {
        assert_limit(most, "up to 1024 numbers", |n| {
            format!("#[kernel] fn k(x: [{ty}; {n}]) {{}}")
        });
    }
}

#[test]
fn group_memory() {
    assert_limit(1 << 20, "over 4194304 numbers", |n| {
        format!("#[kernel] fn k() {{ let mut tile = shared::<[[u8; 4]; {n}]>(); tile[0][0] = 1; }}")
    });
}

#[test]
fn local_arrays() {
    let kernel = |group: usize, len: usize| {
        let body = format!("let mut own = [0u8; {len}]; own[i] = 1; barrier(); y[0] = own[0];");
        format!("#[kernel(group = {group})] fn k(i: usize, y: &mut [u8]) {{ {body} }}")
    };
    assert_limit(1 << 22, "over 4194304 numbers", |len| kernel(64, len));
    assert_limit(1023, "over 4294967295 numbers", |group| kernel(group, 1 << 22));
}

#[test]
fn depth_of_calls() {
    assert_limit(64, "nest over 64 deep", |depth| {
        // The kernel is the first call, and `f0` is the last.
        let helpers = repeat(depth - 2, |i| format!("fn f{}() {{ f{i}() }}", i + 1));
        format!("fn f0() {{}} {helpers} #[kernel] fn k() {{ f{}() }}", depth - 2)
    });
}

#[test]
fn imports_in_a_circle() {
    let modules = "mod a { pub use super::b::f; } mod b { pub use super::a::f; }";
    let error = lower(format!("{modules} #[kernel] fn k() {{ a::f() }}")).unwrap_err();
    assert!(error.contains("depends on itself"), "{error}");
}

#[test]
fn instances() {
    assert_limit(256, "over 256 instances", |n| {
        let list = repeat(n, |i| format!("{i},"));
        format!("#[kernel(instances(N = [{list}]))] fn k<const N: usize>() {{}}")
    });
}

#[test]
fn operations() {
    // A call of `many` is 1,000 products, and a few operations for the call itself.
    let many = format!("fn many(x: u32) -> u32 {{ {} x }}", "let x = x * x;".repeat(1000));
    assert_limit(199, "over 200000 operations", |n| {
        let calls = "let x = many(x);".repeat(n);
        format!("{many} #[kernel] fn k(x: u32, y: &mut [u32]) {{ {calls} y[0] = x; }}")
    });
}
