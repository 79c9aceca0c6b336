//! The methods of vectors that follow a pattern. There are hundreds, so a kernel module gets the
//! source of only those that it calls.

const AXES: &str = "xyzw";

/// The methods of every number that a vector applies to each component, and their other operands.
const OF_NUMBERS: [(&str, usize); 4] = [("abs", 0), ("min", 1), ("max", 1), ("clamp", 2)];

/// The methods of floats that do, and that have no other operand.
const OF_FLOATS: &str = "floor ceil round round_ties_even trunc fract signum recip sqrt exp exp2 \
                         ln log2 sin cos tan asin acos atan sinh cosh tanh";

const COMPARISONS: [(&str, &str); 6] = [
    ("cmpeq", "=="),
    ("cmpne", "!="),
    ("cmplt", "<"),
    ("cmple", "<="),
    ("cmpgt", ">"),
    ("cmpge", ">="),
];

/// The `impl` blocks that give vectors the method `name`. There are none if it is not one of these.
pub fn vector_method(name: &str) -> String {
    if let Some((_, operands)) = OF_NUMBERS.into_iter().find(|(known, _)| *known == name) {
        return each_component("Number", name, operands);
    }
    if let Some((_, operator)) = COMPARISONS.into_iter().find(|(known, _)| *known == name) {
        return format!(
            "impl<T, const N: usize> Vector<T, N> {{
                pub fn {name}(self, other: Self) -> Vector<bool, N> {{
                    let mut mask = Vector::<bool, N>::default();
                    for i in 0..N {{ mask[i] = self[i] {operator} other[i]; }}
                    mask
                }}
            }}"
        );
    }
    match name {
        "copysign" | "atan2" => each_component("Float", name, 1),
        "mul_add" => each_component("Float", name, 2),
        _ if OF_FLOATS.split(' ').any(|known| known == name) => each_component("Float", name, 0),
        _ => (2..=4)
            .filter_map(|len| Some(format!("impl<T> Vec{len}<T> {{ {} }}", swizzle(name, len)?)))
            .collect(),
    }
}

fn each_component(bound: &str, name: &str, operands: usize) -> String {
    let (params, args) =
        (["", "a: Self", "a: Self, b: Self"][operands], ["", "a[i]", "a[i], b[i]"][operands]);
    format!(
        "impl<T: {bound}, const N: usize> Vector<T, N> {{
            pub fn {name}(mut self, {params}) -> Self {{
                for i in 0..N {{ self[i] = self[i].{name}({args}); }}
                self
            }}
        }}"
    )
}

/// Every swizzle, as `impl` blocks for `kernlet::lang`.
pub fn swizzles() -> String {
    let (mut names, mut longest) = (Vec::new(), vec![String::new()]);
    for _ in 0..4 {
        let longer = |start| AXES.chars().map(move |axis| format!("{start}{axis}"));
        longest = longest.into_iter().flat_map(longer).collect();
        names.extend(longest.iter().flat_map(|axes| [axes.clone(), format!("with_{axes}")]));
    }
    let block = |len| {
        let methods = names.iter().filter_map(|name| swizzle(name, len));
        let methods: String =
            methods.map(|it| format!("/** A swizzle. */ #[inline] {it}")).collect();
        format!("impl<T: Copy> Vec{len}<T> {{ {methods} }}")
    };
    (2..=4).map(block).collect()
}

/// The function `name`, such as `zyx` or `with_xy`, if a vector of `len` components has it.
fn swizzle(name: &str, len: usize) -> Option<String> {
    let written = name.strip_prefix("with_");
    let axes: Vec<char> = written.unwrap_or(name).chars().collect();
    let count = axes.len();
    if !axes.iter().all(|axis| AXES[..len].contains(*axis)) {
        return None;
    }
    // Each component of a vector of `count`, beside the one of `self` that the name pairs it with.
    let fields = |field: fn(char, char) -> String| -> String {
        AXES.chars().zip(&axes).map(|(nth, own)| field(nth, *own)).collect()
    };
    let is_distinct = (0..count).all(|nth| !axes[..nth].contains(&axes[nth]));
    let (params, output, fields) = match (written, count) {
        (None, 2..=4) => (String::new(), count, fields(|nth, own| format!("{nth}: self.{own},"))),
        (Some(axis), 1) => ("value: T".into(), len, format!("{axis}: value, ..self")),
        (Some(_), 2..) if count < len && is_distinct => {
            let fields = fields(|nth, own| format!("{own}: value.{nth},"));
            (format!("value: Vec{count}<T>"), len, fields + "..self")
        }
        _ => return None,
    };
    Some(format!(
        "pub const fn {name}(self, {params}) -> Vec{output}<T> {{ Vec{output} {{ {fields} }} }}"
    ))
}
