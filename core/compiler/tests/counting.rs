//! Which of a shader's loops the passes give a count.

use kernlet_compiler::ir::{AtomicOp, Binary, Buffer, Builder, Expr, Kernel, Memory, MemoryId};
use kernlet_compiler::ir::{Space, Stmt, SubgroupOp, Type, Value, any};
use kernlet_compiler::passes;

/// Whether `loop { let a = ahead; if i >= n { break; } y[i] = a; i++; }` becomes a `For`.
fn is_counted(ahead: fn(MemoryId, Value) -> Expr) -> bool {
    let buffers = vec![Buffer { name: "y".into(), element_size: 4, min_len: 1, writable: true }];
    let mut b =
        Builder::new(Kernel { group: [64, 1, 1], imported: true, buffers, ..Kernel::default() });
    let y =
        b.memory(Memory { name: "y".into(), ty: Type::U32, space: Space::Buffer(0), atomic: true });
    let (n, counter, label) = (b.emit(Type::U32, Expr::Len(0)), b.var(Type::U32), b.label());
    b.set(counter, Value::u32(0));
    b.open();
    let i = b.get(counter);
    let a = b.emit(Type::U32, ahead(y, i));
    let goes_on = b.binary(Binary::Lt, i, n);
    b.push(Stmt::If(goes_on, Vec::new(), vec![Stmt::Break(label)]));
    b.push(Stmt::Store(y, i, a));
    let next = b.binary(Binary::Add, i, Value::u32(1));
    b.set(counter, next);
    let body = b.close();
    b.push(Stmt::Loop { label, finite: false, body });
    any(&passes::run(b.kernel).unwrap().body, &|stmt| matches!(stmt, Stmt::For { .. }))
}

#[test]
fn what_others_can_see_ahead_of_the_test_keeps_its_last_run() {
    assert!(is_counted(|y, _| Expr::Load(y, Value::u32(0))));
    assert!(!is_counted(|y, i| Expr::Atomic(AtomicOp::Add, y, Value::u32(0), i)));
    assert!(!is_counted(|_, i| Expr::Subgroup(SubgroupOp::Sum, i)));
}
