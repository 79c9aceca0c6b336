//! Prints. The kernel gives 32-bit words to a closure, which makes host values of them again.

use super::{Lowered, Lowerer, Node};
use crate::front::tree::Print;
use crate::front::types::{Shape, Ty};
use crate::ir::{Binary, Stmt, Type, Value};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The most words in one print.
const MAX_WORDS: usize = 1024;

impl Lowerer<'_> {
    pub(super) fn print(&mut self, print: &Print) -> Lowered {
        if self.is_constant {
            return self.mistake("a constant cannot print");
        }
        let (mut words, mut arguments) = (Vec::new(), Vec::new());
        for (written, value) in &print.arguments {
            let shown = value.as_ref().map(|value| {
                let place = self.value(value)?;
                self.show(&self.ty(value), &place, &mut words)
            });
            let shown = shown.transpose()?;
            arguments.push(quote!(#written #shown));
        }
        let (path, printers) = (&print.path, &mut self.ir.kernel.printers);
        printers.push(quote!(|__words| #path!(#(#arguments),*)));
        let number = printers.len() as u32 - 1;
        self.ir.push(Stmt::Print(number, words));
        Ok(Node::UNIT)
    }

    /// Adds the words of a place, and gives an expression that prints as its value would.
    fn show(&mut self, ty: &Ty, place: &Node, words: &mut Vec<Value>) -> Lowered<TokenStream> {
        if words.len() >= MAX_WORDS {
            return self
                .unsupported(format!("a print takes up to {MAX_WORDS} numbers: use a loop"));
        }
        let name = self.program.show(ty);
        let name = name.split('<').next().unwrap_or_default();
        match ty.shape() {
            None => {
                let value = self.load(ty, place).and_then(|it| self.scalar_of(&it))?;
                Ok(self.show_scalar(name, value, words))
            }
            Some(Shape::Ref) => self.show(&ty.parts()[0], &place.target(), words),
            Some(Shape::Array | Shape::Slice) => {
                let Some(len) = self.length(place).as_int() else {
                    return self.unsupported(
                        "a kernel prints a slice only if its length is a constant: \
                         print its elements in a loop",
                    );
                };
                let each =
                    (0..len as usize).map(|nth| self.show(&ty.parts()[0], &place.part(nth), words));
                let elements = each.collect::<Lowered<Vec<_>>>()?;
                Ok(
                    quote!(::core::fmt::from_fn(|f| f.debug_list() #(.entry(&#elements))* .finish())),
                )
            }
            Some(Shape::Atomic | Shape::Iter | Shape::Range(_)) => self.unsupported(
                "a kernel prints numbers, and what is built of them: print a number from this",
            ),
            Some(Shape::Struct(_)) if !self.derives(ty, "Debug") => self.unsupported(format!(
                "a kernel prints a struct as `#[derive(Debug)]` does: add that to `{name}`, \
                 or print its fields"
            )),
            Some(shape) => {
                let fields = self.program.fields(ty)?;
                let each = fields
                    .iter()
                    .enumerate()
                    .map(|(nth, (_, ty))| self.show(ty, &place.part(nth), words));
                let parts = each.collect::<Lowered<Vec<_>>>()?;
                let names = fields.iter().map(|(name, _)| name);
                let builder = match fields.first() {
                    _ if shape == Shape::Tuple => return Ok(quote!((#(#parts,)*))),
                    Some((first, _)) if first == "0" => {
                        quote!(debug_tuple(#name) #(.field(&#parts))*)
                    }
                    _ => quote!(debug_struct(#name) #(.field(#names, &#parts))*),
                };
                Ok(quote!(::core::fmt::from_fn(|f| f.#builder.finish())))
            }
        }
    }

    /// `name` is that of the value's type in Rust.
    fn show_scalar(&mut self, name: &str, value: Value, words: &mut Vec<Value>) -> TokenStream {
        let (ty, low, high) = (value.ty(), words.len(), words.len() + 1);
        let bits = if ty.is_float() { self.ir.bitcast(value, ty.unsigned()) } else { value };
        words.push(self.ir.cast(bits, Type::U32));
        let mut whole = quote!(__words[#low]);
        if ty.size() == 8 {
            let upper = self.ir.binary(Binary::Shr, bits, Value::u32(32));
            words.push(self.ir.cast(upper, Type::U32));
            whole = quote!((#whole as u64 | (__words[#high] as u64) << 32));
        }
        let (name, kept) = (format_ident!("{name}"), format_ident!("{}", ty.name()));
        match ty {
            Type::Bool => quote!((#whole != 0)),
            Type::F16 => quote!(__k::f16::from_bits(#whole as u16)),
            Type::F32 | Type::F64 => quote!(::core::primitive::#name::from_bits(#whole)),
            _ => quote!((#whole as #kept as #name)),
        }
    }
}
