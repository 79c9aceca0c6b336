//! The Rust front end: from the tokens of a module to one [`Kernel`] for each kernel instance.
//! `wgsl` is the other front end, and shares its lowering.
//!
//! 1. `items` collects a module's names, and `resolve`, `annotation` and `members` look them up.
//! 2. `check` infers the types in one instance of a function, and gives a `tree`.
//! 3. `lower` walks the trees, inlining every call, and writes the IR.
//! 4. `evaluate` runs the IR of a constant.
//!
//! rustc checks the same source, so what only rejects a program, such as borrowing, mutability and
//! trait bounds, is left to it.

mod annotation;
pub(crate) mod attribute;
mod check;
pub(crate) mod error;
mod evaluate;
pub(crate) mod items;
mod lower;
mod members;
pub(crate) mod resolve;
mod tree;
mod types;
#[cfg(feature = "wgsl")]
pub(crate) mod wgsl;

use crate::HashMap;
use crate::ir::Kernel;
use crate::prelude::Part;
use attribute::{Options, is_kernel};
use error::{Result, mistake};
use items::{Function, Impl, Origin, Scope, ScopeId, Struct};
use proc_macro2::{Span, TokenStream};
use std::rc::Rc;
use types::{Inference, Ty};

pub(crate) use lower::entry::{Argument, argument};

/// Lowers every kernel instance in `module`, the tokens of a `mod` that imports from no other.
/// The kernels have not been through the passes.
///
/// # Errors
/// The first thing in a kernel that is not in the kernel language.
pub fn kernels(module: TokenStream) -> syn::Result<Vec<Kernel>> {
    let module: syn::ItemMod = syn::parse2(module)?;
    let mut program = Program::default();
    program.add_module(String::new(), module.clone());
    let mut kernels = Vec::new();
    for function in kernel_functions(&module) {
        let lowered = program.kernel(function, &Options::of(function)?)?;
        kernels.extend(lowered.into_iter().map(|(_, kernel)| kernel));
    }
    Ok(kernels)
}

/// The functions of `module` that are marked `#[kernel]`.
pub(crate) fn kernel_functions(module: &syn::ItemMod) -> impl Iterator<Item = &syn::ItemFn> {
    items::within(module).filter_map(|item| match item {
        syn::Item::Fn(function) if function.attrs.iter().any(is_kernel) => Some(function),
        _ => None,
    })
}

/// A function, by address, with the types of its generic arguments and of its parameters.
type Key = (*const Function, Vec<Ty>);

/// A kernel module, the modules that it imports, and all that has been worked out about them.
#[derive(Default)]
pub(crate) struct Program {
    /// The identity and scope of each of the user's modules. The first holds the kernels.
    modules: Vec<(String, ScopeId)>,
    /// The module that each path from a module leads to.
    links: HashMap<(usize, String), usize>,
    /// The parts of the prelude that have been needed so far.
    parts: HashMap<Part, ScopeId>,
    scopes: Vec<Scope>,
    structs: Vec<Rc<Struct>>,
    impls: Vec<Rc<Impl>>,
    /// The functions and constants of every `impl`, by name.
    members: HashMap<String, Vec<Rc<Function>>>,
    infer: Inference,
    fields: HashMap<Ty, Rc<[(String, Ty)]>>,
    bodies: HashMap<Key, Rc<tree::Body>>,
    constants: HashMap<Key, lower::Node>,
    /// The names being sought through the globs of each scope, since globs may form a cycle.
    searching: Vec<(ScopeId, String)>,
    depth: u32,
}

impl Program {
    /// Adds a module unless it is here already, and gives its number. `identity` is the name of
    /// its crate, a space, and something that no other module there has.
    pub fn add_module(&mut self, identity: String, module: syn::ItemMod) -> usize {
        self.modules.iter().position(|(known, _)| *known == identity).unwrap_or_else(|| {
            let (number, items) = (self.modules.len(), module.content.unwrap_or_default().1);
            let scope = self.collect(items, Origin::User(number), None, false);
            self.modules.push((identity, scope));
            number
        })
    }

    /// Records that `path`, in the module `from`, leads to the module `to`.
    pub fn link(&mut self, from: usize, path: String, to: usize) {
        self.links.insert((from, path), to);
    }

    fn prelude(&mut self, part: Part) -> ScopeId {
        if !self.parts.contains_key(&part) {
            let origin = if part.is_math() { Origin::Math } else { Origin::Prelude };
            let file = syn::parse_file(&part.text()).expect("the prelude parses");
            let scope = self.collect(file.items, origin, None, false);
            self.parts.insert(part, scope);
        }
        self.parts[&part]
    }

    /// Does something that would never end for a definition that depends on itself.
    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == 48 {
            return mistake(span, "this definition depends on itself, or on too long a chain");
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn key(&self, instance: &members::Instance, params: &[Ty]) -> Key {
        let types = instance.args.iter().chain(params).map(|ty| self.infer.concrete(ty));
        (Rc::as_ptr(&instance.function), types.collect())
    }
}
