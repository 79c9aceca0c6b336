//! Writes operations on cooperative matrices with wgpu's.
//!
//! The sums are cut into blocks, one for each subgroup, and a block into the tiles that the device
//! multiplies. Only the driver knows the sizes of tiles and subgroups, so the text works the rest
//! out from [`DEVICE`], in constants. Every loop therefore has a count that a GPU's compiler knows.

use super::layout::Form;
use super::writer::Writer;
use crate::back::lines::Lines;
use crate::ir::{Kernel, MatrixAction, MatrixOp, Space, Stmt, Strided, walk};

/// `Shader::MATRICES`.
const DEVICE: &str = "const SIDE = 16u; const LANES = 32u; alias Left = coop_mat16x16<f16, A>; \
    alias Right = coop_mat16x16<f16, B>; alias Sums = coop_mat16x16<f32, C>;";

pub fn operations(kernel: &Kernel) -> Vec<&MatrixOp> {
    let mut found = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Matrix(op) = stmt {
            found.push(&**op);
        }
    });
    found
}

/// Whether a kernel multiplies matrices, and may do so with a device's own. Those round as they
/// please, and need a buffer to be declared with their type.
pub fn suit(kernel: &Kernel) -> bool {
    let is_typed = |operand: &Strided| {
        let own = kernel.memory(operand.memory);
        let mut views = kernel.memories.iter().filter(|view| view.space == own.space);
        !matches!(own.space, Space::Buffer(_)) || views.all(|view| view.ty == own.ty)
    };
    let all = operations(kernel);
    !kernel.strict
        && all.iter().any(|op| matches!(op.action, MatrixAction::MultiplyAdd(_)))
        && all.iter().flat_map(|op| &op.operands).all(is_typed)
}

pub fn enable(out: &mut Lines, kernel: &Kernel) {
    out.push("enable f16;");
    out.push("enable wgpu_cooperative_matrix;");
    // naga takes every loop for divergent. The passes have shown that these are not.
    out.push("diagnostic(off, derivative_uniformity);");
    out.push(DEVICE);
    out.push(format!("const SUBGROUPS = {}u / LANES;", kernel.units()));
}

/// The constants that lay out the sums with this name: how many blocks there are down and across,
/// and how many tiles high and wide each is. The former are powers of two.
pub fn constants(name: &str, size: [u32; 2]) -> [String; 4] {
    let ([rows, columns], [most_down, most_across]) =
        (size, size.map(|side| 1u32 << side.trailing_zeros()));
    [
        format!("down = min({most_down}u / SIDE, 1u << (firstLeadingBit(SUBGROUPS) / 2u))"),
        format!(
            "across = min({most_across}u / SIDE, 1u << firstLeadingBit(SUBGROUPS / {name}_down))"
        ),
        format!("high = {rows}u / SIDE / {name}_down"),
        format!("wide = {columns}u / SIDE / {name}_across"),
    ]
    .map(|definition| format!("const {name}_{definition};"))
}

impl Writer<'_> {
    pub fn matrix(&mut self, op: &MatrixOp) {
        let name = &self.layout.array(op.sums).name;
        let rows = format!("for (var i = 0u; i < {name}_high; i++) {{");
        let columns = format!("for (var j = 0u; j < {name}_wide; j++) {{");
        let (sum, row, column) =
            (format!("{name}[i * {name}_wide + j]"), "(top + i * SIDE)", "(left + j * SIDE)");
        let tile = |nth: usize, row: &str, column: &str| {
            format!("&{}", self.tile(&op.operands[nth], row, column).join(", "))
        };
        let body = match op.action {
            MatrixAction::Zero => vec![rows, columns, format!("{sum} = Sums();")],
            MatrixAction::Load => {
                vec![rows, columns, format!("{sum} = coopLoadT<Sums>({});", tile(0, row, column))]
            }
            MatrixAction::MultiplyAdd(depth) => {
                let load = |nth: usize| match op.operands[nth].is_transposed {
                    true => "coopLoad",
                    false => "coopLoadT",
                };
                vec![
                    format!("for (var p = 0u; p < {depth}u; p += SIDE) {{"),
                    format!("var lefts: array<Left, {name}_high>;"),
                    rows.clone(),
                    format!("lefts[i] = {}<Left>({});", load(0), tile(0, row, "p")),
                    "}".into(),
                    columns,
                    format!("let right = {}<Right>({});", load(1), tile(1, "p", column)),
                    rows,
                    format!("{sum} = coopMultiplyAdd(lefts[i], right, {sum});"),
                ]
            }
            MatrixAction::Store(first, count) => {
                let [to, stride] = self.tile(&op.operands[0], "row", column);
                vec![
                    rows,
                    format!("let row = {row} - {};", self.operand(first)),
                    format!("if row < {count}u {{"),
                    columns,
                    // naga computes a store's arguments after it, unless they have names.
                    format!("let sum = {sum}; let place = &{to}; let stride = {stride};"),
                    "coopStoreT(sum, place, stride);".into(),
                ]
            }
        };
        // A device may make smaller subgroups than it could, and so more. The extra ones wait.
        let head = [
            format!("if subgroup_id < {name}_down * {name}_across {{"),
            format!("let top = subgroup_id / {name}_across * {name}_high * SIDE;"),
            format!("let left = subgroup_id % {name}_across * {name}_wide * SIDE;"),
        ];
        let lines = || head.iter().chain(&body);
        let count = |brace| lines().filter(|line| line.ends_with(brace)).count();
        lines().for_each(|line| self.out.push(line));
        (count('}')..count('{')).for_each(|_| self.out.push("}"));
    }

    /// The start of a tile, and its stride. Both count the array's own elements.
    fn tile(&self, of: &Strided, row: &str, column: &str) -> [String; 2] {
        let (line, along) = if of.is_transposed { (column, row) } else { (row, column) };
        let (start, stride) = (self.operand(of.start), self.operand(of.stride));
        let array = self.layout.array(of.memory);
        let per = if array.form == Form::Vectors { " / 4u" } else { "" };
        let index = format!("{start}{per} + {line} * ({stride}{per}) + {along}{per}");
        [format!("{}[{index}]", array.name), format!("{stride}{per}")]
    }
}
