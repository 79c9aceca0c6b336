//! A kernel's instances, its group size, and its arguments.

use super::node::Node;
use super::{Lowered, Lowerer, settle};
use crate::front::Program;
use crate::front::annotation::{Env, refuse_cfg};
use crate::front::attribute::Options;
use crate::front::check::span_of;
use crate::front::error::{Result, unsupported};
use crate::front::items::{Function, Generic, name_of};
use crate::front::members::Instance;
use crate::front::types::{Class, Shape, Ty};
use crate::ir::{Binary, Buffer, Expr, Kernel, MAX_BUFFERS, MAX_UNITS, Memory, Space, Type, Value};
use proc_macro2::Ident;
use quote::format_ident;
use std::rc::Rc;
use syn::spanned::Spanned;

/// The group of a kernel that does not give one.
const DEFAULT_GROUP: [u32; 3] = [64, 1, 1];
/// The most words that the arguments other than slices may take.
const MAX_WORDS: u64 = 1024;

/// A parameter of a kernel, as it is written.
pub struct Argument<'a> {
    pub name: Ident,
    pub ty: &'a syn::Type,
    /// For a slice: the element that the host passes, and whether it is `&mut`.
    pub slice: Option<(&'a syn::Type, bool)>,
    pub is_atomic: bool,
}

fn bare(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Group(it) => bare(&it.elem),
        syn::Type::Paren(it) => bare(&it.elem),
        _ => ty,
    }
}

/// The `T` of `Atomic<T>`.
fn atomic(ty: &syn::Type) -> Option<&syn::Type> {
    let syn::Type::Path(ty) = bare(ty) else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == "Atomic")?;
    let syn::PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    let syn::GenericArgument::Type(inner) = list.args.first()? else { return None };
    Some(inner)
}

pub fn argument<'a>(nth: usize, pattern: &syn::Pat, ty: &'a syn::Type) -> Argument<'a> {
    let name = match pattern {
        syn::Pat::Ident(binder) => binder.ident.clone(),
        _ => format_ident!("argument_{nth}"),
    };
    if let syn::Type::Reference(reference) = bare(ty)
        && let syn::Type::Slice(slice) = bare(&reference.elem)
    {
        let inner = atomic(&slice.elem);
        let slice = Some((inner.unwrap_or(&slice.elem), reference.mutability.is_some()));
        return Argument { name, ty, slice, is_atomic: inner.is_some() };
    }
    Argument { name, ty, slice: None, is_atomic: false }
}

impl Program {
    /// Lowers each distinct instance of a kernel of the first module, with its place in the list.
    pub(crate) fn kernel(
        &mut self,
        item: &syn::ItemFn,
        options: &Options,
    ) -> Result<Vec<(usize, Kernel)>> {
        let sig = &item.sig;
        if let syn::ReturnType::Type(_, ty) = &sig.output
            && !matches!(&**ty, syn::Type::Tuple(unit) if unit.elems.is_empty())
        {
            return unsupported(ty.span(), "a kernel returns nothing: write to a `&mut` slice");
        }
        if let Some(token) = sig.asyncness {
            return unsupported(token.span, "a kernel cannot be `async`: remove this");
        }
        for input in &sig.inputs {
            match input {
                syn::FnArg::Typed(input) => refuse_cfg(&input.attrs)?,
                syn::FnArg::Receiver(_) => {
                    return unsupported(input.span(), "a kernel has no `self`");
                }
            }
        }
        let function =
            Rc::new(Function::new(self.modules[0].1, None, sig.clone(), (*item.block).clone()));
        // Functions are known by their addresses, so this one has to stay alive.
        self.members.entry(String::new()).or_default().push(function.clone());
        let (mut kernels, mut seen) = (Vec::new(), Vec::new());
        for (nth, written) in options.instances.iter().enumerate() {
            let env = Env::new(function.scope, &[], &[]);
            let args = function
                .generics
                .iter()
                .zip(written)
                .map(|(generic, it)| self.argument(generic, it, &env));
            let instance =
                Instance { args: args.collect::<Result<_>>()?, function: function.clone() };
            if !seen.contains(&instance.args) {
                kernels.push((nth, self.instance(&instance, options)?));
                seen.push(instance.args);
            }
        }
        Ok(kernels)
    }

    fn instance(&mut self, instance: &Instance, options: &Options) -> Result<Kernel> {
        let (function, env) = (&instance.function, self.env(instance)?);
        let mut name = name_of(&function.name);
        if !instance.args.is_empty() {
            let show = |(generic, arg): &(Rc<Generic>, Ty)| match &generic.const_ty {
                Some(syn::Type::Path(ty)) if ty.path.is_ident("bool") => {
                    (*arg == Ty::Const(1)).to_string()
                }
                _ => self.show(arg),
            };
            name =
                format!("{name}<{}>", env.generics.iter().map(show).collect::<Vec<_>>().join(", "));
        }
        let group = options.group.as_ref().map_or(Ok(DEFAULT_GROUP), |it| self.group(it, &env))?;
        let (strict, streaming) = (options.strict, options.streaming);
        let kernel = Kernel { name, group, strict, streaming, ..Kernel::default() };
        let (types, _) = self.signature(instance)?;
        let mut lowerer = Lowerer::new(self, kernel, function.name.span());
        let args = function.params.iter().zip(&types).enumerate();
        let args = args.map(|(nth, ((pattern, written), ty))| {
            lowerer.argument(&argument(nth, pattern, written), ty)
        });
        let args = args.collect::<Lowered<Vec<_>>>();
        settle(args.and_then(|args| lowerer.call(instance, &types, &args)))?;
        Ok(lowerer.ir.kernel)
    }

    fn group(&mut self, written: &syn::Expr, env: &Env) -> Result<[u32; 3]> {
        let any = self.infer.fresh(Class::Any);
        let sizes = self.integers(written, &any, env)?;
        let is_valid = |size: &i128| (1..=MAX_UNITS.into()).contains(size);
        if !(1..=3).contains(&sizes.len())
            || !sizes.iter().all(is_valid)
            || !is_valid(&sizes.iter().product())
        {
            let message =
                format!("a group has 1 to {MAX_UNITS} units: write `n`, `[x, y]` or `[x, y, z]`");
            return unsupported(span_of(written), message);
        }
        Ok([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |size| *size as u32)))
    }
}

impl Lowerer<'_> {
    fn argument(&mut self, argument: &Argument, ty: &Ty) -> Lowered {
        self.span = argument.ty.span();
        let name = name_of(&argument.name);
        let (Some((_, writable)), Some(slice)) = (argument.slice, ty.inside(Shape::Ref)) else {
            let is_mutable =
                matches!(bare(argument.ty), syn::Type::Reference(it) if it.mutability.is_some());
            let inner = ty.inside(Shape::Ref).unwrap_or(ty);
            let shapes = [Shape::Ref, Shape::Slice, Shape::Atomic, Shape::Iter];
            if is_mutable || matches!(inner, Ty::Var(_)) || self.program.holds(inner, &shapes)? {
                return self.unsupported(
                    "a kernel takes plain values, `&[T]` and `&mut [T]`: write one of those",
                );
            }
            self.scalars(inner)?;
            let value = self.words(inner)?;
            return match inner == ty {
                true => Ok(value),
                false => self.hold(inner, value, false, &name).map(Node::reference),
            };
        };
        let (number, element) = (self.ir.kernel.buffers.len(), &slice.parts()[0]);
        if number == MAX_BUFFERS {
            return self.unsupported(format!(
                "a kernel takes up to {MAX_BUFFERS} slices: join some in a struct"
            ));
        }
        if argument.is_atomic && !writable {
            return self.unsupported("a kernel writes its atomics: write `&mut [Atomic<T>]`");
        }
        let element_size = self.size_of(element)?;
        if element_size == 0 {
            return self
                .unsupported("the elements of a slice cannot be empty: give the type a field");
        }
        self.ir.kernel.buffers.push(Buffer {
            name: name.clone(),
            element_size,
            min_len: 0,
            writable,
        });
        let space = Space::Buffer(number as u32);
        let memory = Memory { name, ty: Type::U8, space, atomic: false };
        let first = self
            .overlay(element, &memory, 0, &[element_size])?
            .with_cells(|cell| cell.frozen = !writable);
        let len = self.ir.emit(Type::U32, Expr::Len(number as u32));
        Ok(Node::Run { first: first.into(), len, name: memory.name.into() }.reference())
    }

    /// Reads a `ty` from the next words.
    pub(super) fn words(&mut self, ty: &Ty) -> Lowered {
        let Some(scalar) = ty.scalar() else { return self.each_part(ty, |it, _, ty| it.words(ty)) };
        let mut word = || {
            self.ir.kernel.words += 1;
            self.ir.emit(Type::U32, Expr::Word(self.ir.kernel.words - 1))
        };
        let (low, high) = (word(), (scalar.size() == 8).then(word));
        if u64::from(self.ir.kernel.words) > MAX_WORDS {
            return self.unsupported(format!(
                "the plain arguments of a kernel hold up to {MAX_WORDS} numbers: pass this as a slice"
            ));
        }
        if scalar == Type::Bool {
            return Ok(Node::Value(self.ir.binary(Binary::Lt, Value::u32(0), low)));
        }
        let mut bits = self.ir.cast(low, scalar.unsigned());
        if let Some(high) = high {
            let high = self.ir.cast(high, Type::U64);
            let high = self.ir.binary(Binary::Shl, high, Value::u32(32));
            bits = self.ir.binary(Binary::Or, bits, high);
        }
        Ok(Node::Value(match scalar.is_float() {
            true => self.ir.bitcast(bits, scalar),
            false => self.ir.cast(bits, scalar),
        }))
    }
}
