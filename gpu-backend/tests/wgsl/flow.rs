//! Random nests of branches, loops, breaks, barriers and checks.

use crate::interpret::{Run, Unit};
use crate::run::{GROUP, argument, builder, device, run};
use kernlet_compiler::back::wgsl;
use kernlet_compiler::ir::{Binary, Builder, Builtin, Expr, FaultKind, Kernel, Label, MemoryId};
use kernlet_compiler::ir::{Site, Stmt, Type, Value, Var};
use proc_macro2::Span;

const INPUT: [u32; GROUP as usize] = [3, 14, 15, 92, 65, 35, 89, 79, 32, 38, 46, 26, 43, 83, 27, 9];

struct Generator {
    b: Builder,
    seed: u64,
    input: MemoryId,
    output: MemoryId,
    id: Value,
    /// The same in every unit.
    uniform: Var,
    varying: Var,
    /// The enclosing labels, each with whether the whole group is still together in it.
    labels: Vec<(Label, bool)>,
}

impl Generator {
    fn below(&mut self, bound: u32) -> u32 {
        self.seed = self.seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.seed >> 33) as u32 % bound
    }

    /// A number under `bound` that depends on `var`.
    fn pick(&mut self, var: Var, bound: u32) -> Value {
        let (value, shift) = (self.b.get(var), Value::u32(self.below(8)));
        let shifted = self.b.binary(Binary::Shr, value, shift);
        self.b.binary(Binary::Rem, shifted, Value::u32(bound))
    }

    fn one_in(&mut self, var: Var, odds: u32) -> Value {
        let picked = self.pick(var, odds);
        self.b.binary(Binary::Eq, picked, Value::u32(1))
    }

    /// Changes `var`, so that its value tells which statements have run.
    fn stir(&mut self, var: Var, with: Value) {
        let old = self.b.get(var);
        let scaled = self.b.binary(Binary::Mul, old, Value::u32(0x9e37_79b1));
        let new = self.b.binary(Binary::Add, scaled, with);
        self.b.set(var, new);
    }

    fn check(&mut self, ok: Value) {
        let (kind, line) = (FaultKind::Assertion, self.b.kernel.sites.len() as u32);
        let site = self.b.site(Site { kind, file: String::new(), line, subject: String::new() });
        self.b.push(Stmt::Check(ok, site));
    }

    fn list(&mut self, depth: u32, together: bool) -> Vec<Stmt> {
        self.b.open();
        for _ in 0..1 + self.below(4) {
            self.stmt(depth, together);
        }
        self.b.close()
    }

    /// With `together`, every unit of the group runs this statement, or none does.
    fn stmt(&mut self, depth: u32, together: bool) {
        let together = together && self.below(4) > 0;
        let var = if together { self.uniform } else { self.varying };
        match self.below(if depth == 0 { 5 } else { 10 }) {
            0 => {
                let with = Value::u32(self.below(1000));
                self.stir(var, with);
                let (uniform, varying) = (self.b.get(self.uniform), self.b.get(self.varying));
                let both = self.b.binary(Binary::Xor, uniform, varying);
                self.b.push(Stmt::Store(self.output, self.id, both));
            }
            1 => {
                // Where the check fails, the index is far outside the input.
                let var = if self.below(2) == 0 { var } else { self.varying };
                let (bad, index) = (self.one_in(var, 53), self.pick(var, GROUP));
                let index = self.b.select(bad, Value::u32(1 << 20), index);
                let ok = self.b.binary(Binary::Lt, index, Value::u32(GROUP));
                self.check(ok);
                let loaded = self.b.emit(Type::U32, Expr::Load(self.input, index));
                self.stir(var, loaded);
            }
            2 | 3 if together => self.b.push(Stmt::Barrier(Span::call_site())),
            2..=4 => {
                let mut open = self.labels.clone();
                open.retain(|label| together || !label.1);
                if !open.is_empty() {
                    let target = open[self.below(open.len() as u32) as usize].0;
                    let test = self.one_in(var, 3);
                    self.b.push(Stmt::If(test, vec![Stmt::Break(target)], Vec::new()));
                }
            }
            5 | 6 => {
                let test = self.one_in(var, 2);
                let [then, mut otherwise] = [0, 1].map(|_| self.list(depth - 1, together));
                if let Some(&(label, _)) = self.labels.last().filter(|l| together || !l.1)
                    && self.below(3) == 0
                {
                    otherwise.push(Stmt::Break(label));
                }
                self.b.push(Stmt::If(test, then, otherwise));
            }
            kind => self.labelled(kind, depth, together, var),
        }
    }

    fn labelled(&mut self, kind: u32, depth: u32, together: bool, var: Var) {
        let (label, count) = (self.b.label(), self.pick(var, 4));
        self.labels.push((label, together));
        let mut body = self.list(depth - 1, together);
        self.labels.pop();
        let stmt = match kind {
            7 => Stmt::Block(label, body),
            8 => Stmt::For { label, index: self.b.value(Type::U32), count, body },
            _ => {
                let left = self.b.var(Type::U32);
                self.b.set(left, count);
                self.b.open();
                let old = self.b.get(left);
                let done = self.b.binary(Binary::Eq, old, Value::u32(0));
                self.b.push(Stmt::If(done, vec![Stmt::Break(label)], Vec::new()));
                let new = self.b.binary(Binary::Sub, old, Value::u32(1));
                self.b.set(left, new);
                body.splice(..0, self.b.close());
                Stmt::Loop { label, finite: false, body }
            }
        };
        self.b.push(stmt);
    }
}

fn generate(seed: u64, statements: u32) -> Kernel {
    let mut b = builder();
    let (input, output) = (argument(&mut b, Type::U32, false), argument(&mut b, Type::U32, true));
    let id = b.emit(Type::U32, Expr::Builtin(Builtin::GlobalId(0)));
    let (uniform, varying) = (b.var(Type::U32), b.var(Type::U32));
    let first = b.emit(Type::U32, Expr::Load(input, Value::u32(seed as u32 % GROUP)));
    b.set(uniform, first);
    b.set(varying, id);
    b.push(Stmt::Store(output, id, first));
    let ok = b.binary(Binary::Lt, first, Value::u32(100));
    let mut generator = Generator { b, seed, input, output, id, uniform, varying, labels: vec![] };
    generator.check(ok);
    (0..statements).for_each(|_| generator.stmt(4, true));
    let last = generator.b.get(varying);
    generator.b.push(Stmt::Store(output, id, last));
    generator.b.kernel
}

fn units(run: Run<'_>) -> Vec<Unit> {
    (0..GROUP).map(|id| run.unit(id)).collect()
}

/// Checks what a group gave against the kernel's own meaning, and says whether it faulted.
fn judge(kernel: &Kernel, got: Result<Vec<u32>, u32>, seed: u64) -> bool {
    let want = units(Run { kernel, input: &INPUT, lowered: false, flag: 0 });
    let faults: Vec<u32> = want.iter().filter_map(|unit| unit.fault).collect();
    match got {
        Ok(outputs) => {
            assert_eq!(faults, [], "seed {seed}");
            assert!(want.iter().map(|unit| unit.output).eq(outputs), "seed {seed}");
        }
        Err(site) => assert!(faults.contains(&site), "seed {seed}: {site} is not in {faults:?}"),
    }
    !faults.is_empty()
}

/// A GPU would rarely show it if units met at different barriers, so this runs the IR.
#[test]
fn faulted_units_meet_the_others_at_the_same_barriers() {
    let mut faulted = 0;
    for seed in 0..600 {
        let kernel = generate(seed, 8);
        let lowered = wgsl::lower_control(kernel.clone());
        let run = Run { kernel: &lowered, input: &INPUT, lowered: true, flag: 0 };
        // Units share only the flag. With it set to `n` they stop at round `n`, so this finds the
        // first round in which one of them faults.
        let mut flag = 0;
        if units(Run { kernel: &kernel, lowered: false, ..run }).iter().any(|u| u.fault.is_some()) {
            let mut all = (1..1000).flat_map(|flag| units(Run { flag, ..run }));
            let first = all.find(|unit| unit.fault.is_some()).expect("the fault is kept");
            flag = first.raised.unwrap_or(0);
        }
        let group = units(Run { flag, ..run });
        assert!(group.iter().all(|unit| unit.barriers == group[0].barriers), "seed {seed}");
        let outputs = group.iter().map(|unit| unit.fault.map_or(Ok(unit.output), Err)).collect();
        faulted += u32::from(judge(&kernel, outputs, seed));
    }
    assert!((100..500).contains(&faulted), "{faulted} kernels faulted");
}

#[test]
fn control_flow_keeps_its_meaning() {
    let Some(device) = device() else { return };
    for seed in 0..40 {
        let kernel = generate(seed, 2);
        let data = [bytemuck::cast_slice(&INPUT), &[0; 4 * GROUP as usize][..]];
        let got = run(device, &wgsl::write(&kernel), GROUP, &data);
        let words = |bytes: Vec<u8>| bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect();
        judge(&kernel, got.map(words), seed);
    }
}
