//! The items of a module, collected by name. Nothing is checked until a kernel uses it.

use super::Program;
use super::types::{Class, Ty};
use crate::HashMap;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::{Attribute, FnArg, GenericParam, ImplItem, Item, TraitItem, UseTree, Visibility};

pub type ScopeId = usize;

/// A module, or a block that has items.
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// A block sees the names of its parent, and a module does not.
    pub is_block: bool,
    pub origin: Origin,
    pub names: HashMap<(Space, String), (Def, Reach)>,
    pub uses: Rc<[Use]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The user's module with this number.
    User(usize),
    Prelude,
    Math,
}

/// Rust's namespaces. A module is among the types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Type,
    Value,
}

/// Whose glob imports see a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Module,
    Crate,
    World,
}

/// What a path names.
#[derive(Clone)]
pub enum Def {
    Function(Rc<Function>),
    Struct(usize),
    Alias(ScopeId, Rc<syn::ItemType>),
    Trait(ScopeId, Rc<[TraitItem]>),
    /// A type with no parameters.
    Type(Ty),
    /// One of the language's generic types.
    Builtin(&'static str),
    /// The matrix with so many columns and rows.
    Matrix(i128, i128),
    /// An associated item of a type.
    Member(Box<Def>, Ident),
    Module(ScopeId),
    /// `kernlet::lang`.
    Lang,
    /// A module beyond the user's module with this number, whose tokens may not be here yet.
    Outside(usize, Vec<Ident>),
    /// Something that kernels cannot use, with the error to give.
    Refused(&'static str),
}

/// One name, or a glob, of a `use` line.
pub struct Use {
    pub name: Option<String>,
    pub path: Vec<Ident>,
    pub reach: Reach,
}

/// A function, or a constant, which is a function of no arguments that runs at build time.
pub struct Function {
    pub name: Ident,
    pub scope: ScopeId,
    pub owner: Option<Rc<Impl>>,
    /// The owner's parameters, and then its own.
    pub generics: Vec<Rc<Generic>>,
    pub params: Vec<(syn::Pat, syn::Type)>,
    pub has_self: bool,
    pub output: Option<syn::Type>,
    pub body: syn::Expr,
    pub is_constant: bool,
    pub is_unsafe: bool,
    /// For a prelude function whose body is `builtin!(family)`, the family.
    pub builtin: Option<String>,
}

pub struct Impl {
    pub scope: ScopeId,
    pub generics: Vec<Rc<Generic>>,
    pub self_ty: syn::Type,
    pub of_trait: Option<syn::Path>,
    pub types: Vec<(Ident, syn::Type)>,
}

/// A type parameter or a const parameter.
pub struct Generic {
    pub name: String,
    /// The type of a const parameter.
    pub const_ty: Option<syn::Type>,
    /// The classes that its bounds allow.
    pub classes: &'static [Class],
}

pub struct Struct {
    pub scope: ScopeId,
    pub generics: Vec<Rc<Generic>>,
    pub item: syn::ItemStruct,
}

pub fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Whether `word` is in an attribute such as `#[derive(..)]` or `#[repr(..)]`.
pub fn lists(attrs: &[Attribute], attribute: &str, word: &str) -> bool {
    let lists = attrs.iter().filter_map(|attr| attr.meta.require_list().ok());
    let mut tokens = lists.filter(|list| list.path.is_ident(attribute));
    tokens.any(|list| list.tokens.clone().into_iter().any(|token| token.to_string() == word))
}

/// Whether a struct can have no padding, whatever its generic arguments are.
pub fn is_homogeneous(item: &syn::ItemStruct) -> bool {
    let types: Vec<String> =
        item.fields.iter().map(|it| it.ty.to_token_stream().to_string()).collect();
    // A `cfg_attr` may hold a `repr`, at any depth.
    let reprs = item
        .attrs
        .iter()
        .filter(|it| ["repr", "cfg_attr"].iter().any(|name| it.path().is_ident(name)));
    let is_aligned = reprs.map(ToTokens::to_token_stream).any(|it| mentions(it, "align"));
    types.iter().all(|ty| *ty == types[0]) && !is_aligned
}

fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), word),
        TokenTree::Ident(ident) => name_of(&ident) == word,
        _ => false,
    })
}

pub fn generics(generics: &syn::Generics) -> Vec<Rc<Generic>> {
    let convert = |param: &GenericParam| match param {
        GenericParam::Lifetime(_) => None,
        GenericParam::Const(param) => {
            let const_ty = Some(param.ty.clone());
            Some(Generic { name: name_of(&param.ident), const_ty, classes: &[] })
        }
        GenericParam::Type(param) => {
            let classes: &[Class] = match param.bounds.to_token_stream().to_string().as_str() {
                "Integer" => &[Class::Integer],
                "Float" => &[Class::Float],
                "Number" => &[Class::Integer, Class::Float],
                _ => &[Class::Integer, Class::Float, Class::Any],
            };
            Some(Generic { name: name_of(&param.ident), const_ty: None, classes })
        }
    };
    generics.params.iter().filter_map(convert).map(Rc::new).collect()
}

impl Function {
    pub fn constant(
        scope: ScopeId,
        owner: Option<&Rc<Impl>>,
        (name, ty, body): (Ident, syn::Type, syn::Expr),
    ) -> Self {
        Self {
            name,
            scope,
            owner: owner.cloned(),
            generics: owner.map(|owner| owner.generics.clone()).unwrap_or_default(),
            params: Vec::new(),
            has_self: false,
            output: Some(ty),
            body,
            is_constant: true,
            is_unsafe: false,
            builtin: None,
        }
    }

    pub fn new(
        scope: ScopeId,
        owner: Option<&Rc<Impl>>,
        sig: syn::Signature,
        block: syn::Block,
    ) -> Self {
        let inherited = owner.iter().flat_map(|owner| owner.generics.clone());
        let builtin = match &block.stmts[..] {
            [syn::Stmt::Expr(syn::Expr::Macro(call), _)] if call.mac.path.is_ident("builtin") => {
                Some(call.mac.tokens.to_string())
            }
            _ => None,
        };
        let param = |arg| match arg {
            FnArg::Typed(typed) => (*typed.pat, *typed.ty),
            FnArg::Receiver(this) => {
                let mutability = this.mutability.filter(|_| this.reference.is_none());
                let (attrs, ident) = (Vec::new(), Ident::new("self", this.self_token.span));
                let pat = syn::PatIdent { attrs, by_ref: None, mutability, ident, subpat: None };
                (pat.into(), *this.ty)
            }
        };
        Self {
            scope,
            owner: owner.cloned(),
            generics: inherited.chain(generics(&sig.generics)).collect(),
            has_self: sig.receiver().is_some(),
            name: sig.ident,
            params: sig.inputs.into_iter().map(param).collect(),
            output: match sig.output {
                syn::ReturnType::Default => None,
                syn::ReturnType::Type(_, ty) => Some(*ty),
            },
            body: syn::ExprBlock { attrs: Vec::new(), label: None, block }.into(),
            is_constant: false,
            is_unsafe: sig.unsafety.is_some(),
            builtin,
        }
    }
}

fn reach(vis: &Visibility) -> Reach {
    match vis {
        Visibility::Public(_) => Reach::World,
        Visibility::Restricted(_) => Reach::Crate,
        Visibility::Inherited => Reach::Module,
    }
}

/// Every name and glob that a `use` line imports.
pub fn uses(item: &syn::ItemUse) -> Vec<Use> {
    fn visit(tree: &UseTree, mut path: Vec<Ident>, reach: Reach, all: &mut Vec<Use>) {
        let (ident, rename) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.clone());
                return visit(&step.tree, path, reach, all);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| visit(tree, path.clone(), reach, all));
            }
            UseTree::Glob(_) => return all.push(Use { name: None, path, reach }),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(&leaf.rename)),
        };
        if ident != "self" || path.is_empty() {
            path.push(ident.clone());
        }
        all.push(Use { name: rename.or(path.last()).map(name_of), path, reach });
    }
    let mut all = Vec::new();
    visit(&item.tree, Vec::new(), reach(&item.vis), &mut all);
    all.retain(|import| !import.path.is_empty());
    all
}

const ENUM: &str = "kernels have no enums or unions: use integer constants, and `match` on those";
const STATIC_MUT: &str = "kernels have no mutable statics: pass a `&mut` slice to the kernel";
const TWICE: &str = "this name has two definitions, and a kernel cannot tell which `#[cfg]` holds: \
                     put the `#[cfg]` on whole kernels or modules";

impl Program {
    /// Makes a scope of `items`.
    pub(super) fn collect(
        &mut self,
        items: Vec<Item>,
        origin: Origin,
        parent: Option<ScopeId>,
        is_block: bool,
    ) -> ScopeId {
        let imports = items.iter().flat_map(|item| match item {
            Item::Use(item) => uses(item),
            _ => Vec::new(),
        });
        let is_user = matches!(origin, Origin::User(_));
        let uses = imports.filter(|import| is_user || import.path[0] == "core").collect();
        let scope = self.scopes.len();
        self.scopes.push(Scope { parent, is_block, origin, names: HashMap::default(), uses });
        items.into_iter().for_each(|item| self.declare(scope, item));
        scope
    }

    pub(super) fn declare(&mut self, scope: ScopeId, item: Item) {
        let function = |mut function: Function| {
            function.builtin.take_if(|_| self.is_user(scope));
            (Space::Value, function.name.clone(), Def::Function(Rc::new(function)))
        };
        let (vis, (space, name, def)) = match item {
            Item::Fn(it) => (it.vis, function(Function::new(scope, None, it.sig, *it.block))),
            Item::Const(it) => {
                (it.vis, function(Function::constant(scope, None, (it.ident, *it.ty, *it.expr))))
            }
            Item::Static(it) if matches!(it.mutability, syn::StaticMutability::None) => {
                (it.vis, function(Function::constant(scope, None, (it.ident, *it.ty, *it.expr))))
            }
            Item::Static(it) => (it.vis, (Space::Value, it.ident, Def::Refused(STATIC_MUT))),
            Item::Enum(it) => (it.vis, (Space::Type, it.ident, Def::Refused(ENUM))),
            Item::Union(it) => (it.vis, (Space::Type, it.ident, Def::Refused(ENUM))),
            Item::Trait(it) => {
                (it.vis, (Space::Type, it.ident, Def::Trait(scope, it.items.into())))
            }
            Item::Type(it) => {
                (it.vis.clone(), (Space::Type, it.ident.clone(), Def::Alias(scope, Rc::new(it))))
            }
            Item::Mod(syn::ItemMod { vis, ident, content: Some((_, items)), .. }) => {
                let inner = self.collect(items, self.scopes[scope].origin, Some(scope), false);
                (vis, (Space::Type, ident, Def::Module(inner)))
            }
            Item::Struct(item) => {
                let (vis, name) = (item.vis.clone(), item.ident.clone());
                let def = Def::Struct(self.structs.len());
                if !matches!(item.fields, syn::Fields::Named(_)) {
                    self.define(scope, Space::Value, &name, def.clone(), &vis);
                }
                let generics = generics(&item.generics);
                self.structs.push(Rc::new(Struct { scope, generics, item }));
                (vis, (Space::Type, name, def))
            }
            Item::Impl(item) if !self.scopes[scope].is_block => return self.implement(scope, item),
            _ => return,
        };
        self.define(scope, space, &name, def, &vis);
    }

    fn define(&mut self, scope: ScopeId, space: Space, name: &Ident, def: Def, vis: &Visibility) {
        let entry = self.scopes[scope].names.entry((space, name_of(name)));
        entry.and_modify(|known| known.0 = Def::Refused(TWICE)).or_insert((def, reach(vis)));
    }

    fn implement(&mut self, scope: ScopeId, item: syn::ItemImpl) {
        let types = item.items.iter().filter_map(|item| match item {
            ImplItem::Type(item) => Some((item.ident.clone(), item.ty.clone())),
            _ => None,
        });
        let owner = Rc::new(Impl {
            scope,
            generics: generics(&item.generics),
            types: types.collect(),
            self_ty: *item.self_ty,
            of_trait: item.trait_.map(|(_, path, _)| path),
        });
        for member in item.items {
            let mut function = match member {
                ImplItem::Fn(it) => Function::new(scope, Some(&owner), it.sig, it.block),
                ImplItem::Const(it) => {
                    Function::constant(scope, Some(&owner), (it.ident, it.ty, it.expr))
                }
                _ => continue,
            };
            function.builtin.take_if(|_| self.is_user(scope));
            self.members.entry(name_of(&function.name)).or_default().push(Rc::new(function));
        }
        self.impls.push(owner);
    }

    pub(super) fn is_user(&self, scope: ScopeId) -> bool {
        matches!(self.scopes[scope].origin, Origin::User(_))
    }
}

/// The items in the body of `module`.
pub fn within(module: &syn::ItemMod) -> impl Iterator<Item = &Item> {
    module.content.iter().flat_map(|(_, items)| items)
}

/// The `#[cfg]`s among `attrs`.
pub fn conditions(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attrs.iter().filter(|attr| attr.path().is_ident("cfg"))
}
