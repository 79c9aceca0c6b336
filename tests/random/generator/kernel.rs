//! A whole kernel, its twin, and the test that compares them.

use crate::code::{Code, binary, size};
use crate::group::{each_unit, keep};
use crate::memory::{INPUTS, Order, Output, TileUse};
use crate::scope::{Generator, Helper, Scope, per_unit};
use crate::types::{I32, INTEGERS, Type, Type::*, U32};
use fastrand::Rng;

const GROUPS: [[usize; 2]; 12] = [
    [64, 1],
    [64, 1],
    [64, 1],
    [128, 1],
    [32, 1],
    [16, 1],
    [1, 1],
    [7, 1],
    [40, 1],
    [8, 8],
    [16, 4],
    [3, 5],
];

/// The text of a seed's module.
pub fn write(seed: u64) -> String {
    let mut it = Generator::new(seed);
    let helpers: Code = (0..it.rng.u8(0..3)).map(|_| it.helper()).collect();
    let (body, parameters) = (it.body(), it.parameters());
    let ([x, y], any_floats) = (it.group, it.any_floats);
    let strict = if any_floats { ", strict" } else { "" };
    let inputs = it.inputs.map(|ty| (ty.bits() / 8, matches!(ty, Float(_))));
    let outputs = it.outputs.map(|output| (output.ty.bits() / 8, output.slots));
    let text = code!(
        "#[kernlet::kernels]\nmod kernels {{\nuse kernlet::lang::*;\n{helpers}\
        #[kernel(group = [{x}, {y}]{strict})]\n\
        pub fn random({parameters}, bins: &mut [Atomic<u32>]) {{\n{body}}}\n}}\n",
        "mod twin {{\nuse std::array::from_fn;\nconst UNITS: usize = {x} * {y};\n{helpers}\
        pub fn random({parameters}, bins: &mut [u32], [gx, gy]: [u32; 2]) {{\n{body}}}\n}}\n";
        helpers, parameters, body
    );
    let elements = it.inputs.into_iter().chain(it.outputs.map(|output| output.ty));
    let elements = elements.map(|ty| ty.name().kernel).collect::<Vec<_>>().join(", ");
    let case = format!(
        "case! {{ {elements}; group: [{x}, {y}], inputs: {inputs:?}, outputs: {outputs:?}, any_floats: {any_floats} }}\n"
    );
    text.kernel + &text.twin + &case
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut element = || INTEGERS.into_iter().filter(|&ty| ty != Size).nth(rng.usize(..12));
        let [b, z] = [(); 2].map(|()| element().expect("there are so many"));
        let output =
            |name, ty| Output { name, ty, slots: 1, order: Order::Forward, is_woven: true };
        let mut it = Self {
            group: GROUPS[rng.usize(..GROUPS.len())],
            inputs: [U32, b, if rng.bool() { Float(32) } else { I32 }],
            outputs: [output("y", U32), output("z", z)],
            update: ["add", "add", "xor", "max"][rng.usize(0..4)],
            any_floats: rng.u8(0..4) == 0,
            is_reckless: rng.u8(0..4) == 0,
            reads_outputs: rng.bool(),
            helpers: Vec::new(),
            scope: Scope::default(),
            names: 0,
            rng,
        };
        it.outputs = it.outputs.map(|output| Output {
            slots: it.pick(&[1, 1, 1, 1, 2, 3, 4, 5, 8]),
            order: it.order(),
            is_woven: it.chance(70),
            ..output
        });
        it
    }

    fn parameters(&self) -> Code {
        let inputs = INPUTS.into_iter().zip(self.inputs).map(|(name, ty)| (name, "", ty));
        let outputs = self.outputs.iter().map(|output| (output.name, "mut ", output.ty));
        let slice = |(name, mutable, ty): (&str, &str, Type)| {
            let ty = ty.name();
            code!(", {name}: &{mutable}[{ty}]"; ty)
        };
        let (slices, size): (Code, _) = (inputs.chain(outputs).map(slice).collect(), Size.name());
        code!("n: {size}, width: {size}, k: u32{slices}"; size, slices)
    }

    fn helper(&mut self) -> Code {
        let (name, [first, second, result]) =
            (self.fresh("helper"), [(); 3].map(|()| self.any_type()));
        let (body, value) = self.nested(|it| {
            it.scope.helper = Some(result);
            it.declare(code!("p"), first, true);
            it.declare(code!("q"), second, true);
            // One helper may call another, but seldom: every call is inlined.
            let others = if it.chance(70) { std::mem::take(&mut it.helpers) } else { Vec::new() };
            let written = (it.block(1), it.value(result, 1));
            it.helpers.extend(others);
            written
        });
        self.helpers.push(Helper { name: name.clone(), parameters: [first, second], result });
        let [first, second, result] = [first, second, result].map(Type::name);
        code!(
            "fn {name}(a: &[u32], mut p: {first}, mut q: {second}) -> {result} {{\n{body}{value}\n}}\n";
            first, second, result, body, value
        )
    }

    /// Declares where the unit is. `id` numbers the units that are `inside`, from 0 to `n`.
    fn ids(&mut self, sees_groups: bool) -> Code {
        let [across, down] = self.group;
        let (x, row, id) = (per_unit("x"), per_unit("row"), per_unit("id"));
        let mut ids = keep("x", &code!("global_id().x", "gx * {across} + unit as u32 % {across}"));
        ids += keep("row", &code!("global_id().y", "gy * {down} + unit as u32 / {across}"));
        ids += keep("local", &code!("local_index()", "unit as u32"));
        if down == 1 {
            ids += keep("id", &x);
            ids += keep("inside", &code!("{id} < n"; id));
        } else {
            ids += keep("id", &code!("{row} * width + {x}"; row, x));
            ids += keep("inside", &code!("{x} < width && {id} < n"; x, id));
            self.declare(row, Size, false);
        }
        self.declare(x, Size, false);
        self.declare_uniform(code!("n"), Size);
        self.declare_uniform(code!("width"), Size);
        self.declare_uniform(code!("k"), U32);
        if sees_groups {
            self.declare(per_unit("local"), Size, false);
            self.declare_uniform(code!("group_id().x", "gx"), Size);
        }
        ids
    }

    fn body(&mut self) -> Code {
        let has_barriers = self.chance(40);
        let sees_groups = has_barriers || self.chance(25);
        let mut body = self.ids(sees_groups);
        for ty in [U32, self.any_type(), self.any_type()] {
            body += self.kept_variable(ty);
        }
        if self.chance(20) {
            let (len, value) = (self.rng.usize(2..7), self.value(U32, 0));
            body += keep("private", &code!("[{value}; {len}]"; value));
            self.scope.arrays.push((per_unit("private"), len));
        }
        if has_barriers {
            let units = self.units();
            for tile in 0..2 {
                body += code!(
                    "let mut tile{tile} = shared::<[u32; {units}]>();\n",
                    "let mut tile{tile} = [0u32; UNITS];\n"
                );
            }
            body += self.steps(1, false);
            self.scope.tiles = [TileUse::ReadAny; 2];
        }
        body += each_unit(&self.last_phase(if has_barriers { 1 } else { 3 }));
        body
    }

    /// So many statements, and then stores that depend on all that the unit has kept.
    fn last_phase(&mut self, statements: u32) -> Code {
        let mut phase = Code::default();
        self.scope.may_return = true;
        if self.chance(70) {
            let inside = per_unit("inside");
            phase += code!("if !{inside} {{ return; }}\n", "if !{inside} {{ continue 'unit; }}\n"; inside);
            self.scope.is_inside = true;
        }
        (0..statements).for_each(|_| phase += self.statement(2));
        let variables = self.scope.variables.iter().filter(|it| it.is_mutable);
        let mut parts: Vec<_> = variables.map(|it| (it.name.clone(), it.ty)).collect();
        for (array, len) in &self.scope.arrays {
            parts.extend((0..*len).map(|nth| (code!("{array}[{nth}]"; array), U32)));
        }
        if matches!(self.scope.tiles[0], TileUse::ReadAny) {
            parts.extend((0..2).map(|tile| (self.own_in_tile(tile, Order::Rotated(1)), U32)));
        }
        let mut digest = code!("0u32");
        for (mut part, ty) in parts {
            if matches!(ty, Unsigned(64) | Signed(64)) {
                part = code!("({part} ^ {part} >> 32)"; part);
            }
            digest = binary(&binary(&digest, "*", &code!("31u32")), "+", &self.cast(part, ty, U32));
        }
        let ([y, z], is_both) = (self.outputs, self.chance(40));
        phase += code!("let digest = {digest};\n"; digest);
        phase += self.if_inside(|it| {
            let last = z.slot(&size(z.slots - 1));
            let low = it.cast(code!("digest"), U32, z.ty);
            let mut stores = it.store_record(y, &code!("digest"));
            stores += if is_both {
                it.store_record(z, &code!("digest"))
            } else {
                code!("{last} ^= {low};\n"; last, low)
            };
            stores
        });
        phase
    }
}
