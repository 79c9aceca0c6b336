//! Patterns.

use super::Checker;
use crate::front::error::{Error, Result, mistake, unsupported};
use crate::front::items::{Def, Space, name_of};
use crate::front::resolve::Want;
use crate::front::tree::{Operator, Pattern};
use crate::front::types::{Shape, Ty};
use crate::ir::Binary;
use proc_macro2::Span;
use syn::Pat;
use syn::spanned::Spanned;

impl Checker<'_> {
    /// Checks a pattern for a value of type `ty`, and declares its names.
    pub(super) fn pattern(&mut self, pattern: &Pat, ty: &Ty) -> Result<Pattern> {
        self.subpattern(pattern, ty, false)
    }

    /// `borrows` says that a reference has been looked through, so names bind by reference.
    fn subpattern(&mut self, pattern: &Pat, ty: &Ty, borrows: bool) -> Result<Pattern> {
        match pattern {
            Pat::Wild(_) => return Ok(Pattern::Any),
            Pat::Paren(it) => return self.subpattern(&it.pat, ty, borrows),
            Pat::Ident(it) if !self.is_constant(it)? => return self.binder(it, ty, borrows),
            Pat::Reference(it) => {
                let target = self.fresh();
                self.program.equate(&target.clone().reference(), ty, it.and_token.span)?;
                return Ok(Pattern::Deref(self.subpattern(&it.pat, &target, false)?.into()));
            }
            _ => {}
        }
        if let Some(target) = self.known(ty).inside(Shape::Ref) {
            return Ok(Pattern::Deref(self.subpattern(pattern, target, true)?.into()));
        }
        let (span, equal) = (pattern.span(), Operator::Plain(Binary::Eq));
        let listed = match pattern {
            Pat::Lit(it) => return self.bound(equal, &it.clone().into(), ty),
            Pat::Path(it) => return self.bound(equal, &it.clone().into(), ty),
            Pat::Ident(syn::PatIdent { ident, .. }) => {
                return self.bound(equal, &syn::parse_quote!(#ident), ty);
            }
            Pat::Range(it) => {
                let is_closed = matches!(it.limits, syn::RangeLimits::Closed(_));
                let below = Operator::Plain(if is_closed { Binary::Le } else { Binary::Lt });
                let ends = [(Operator::Swapped(Binary::Le), &it.start), (below, &it.end)];
                let tests = ends
                    .into_iter()
                    .filter_map(|(op, end)| Some(self.bound(op, end.as_ref()?, ty)));
                return tests.collect::<Result<_>>().map(Pattern::All);
            }
            Pat::Or(it) => {
                let declared = self.locals.len();
                let cases = it.cases.iter().map(|case| self.subpattern(case, ty, borrows));
                let cases = cases.collect::<Result<_>>()?;
                if self.locals.len() > declared {
                    let message =
                        "in a kernel, the sides of `|` cannot bind names: write an arm for each";
                    return unsupported(span, message);
                }
                return Ok(Pattern::Either(cases));
            }
            Pat::Struct(it) => {
                let named = self.named_type(it.qself.as_ref(), &it.path)?;
                self.program.equate(&named, ty, span)?;
                let parts = it.fields.iter().map(|field| {
                    let (nth, ty) = self.find_field(&named, &field.member)?;
                    Ok((nth, self.subpattern(&field.pat, &ty, borrows)?))
                });
                return parts.collect::<Result<_>>().map(Pattern::Parts);
            }
            Pat::TupleStruct(it) => {
                let named = self.named_type(it.qself.as_ref(), &it.path)?;
                self.program.equate(&named, ty, span)?;
                &it.elems
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                if self.program.infer.is_unknown(ty) {
                    let shape = match pattern {
                        Pat::Tuple(_) => Ty::new(
                            Shape::Tuple,
                            elems.iter().map(|_| self.fresh()).collect::<Vec<_>>(),
                        ),
                        _ => Ty::new(Shape::Array, [self.fresh(), Ty::Const(elems.len() as i128)]),
                    };
                    self.program.equate(&shape, ty, span)?;
                }
                elems
            }
            _ => {
                return unsupported(
                    span,
                    "kernels do not have this pattern: index the value instead",
                );
            }
        };
        let is_rest = |it: &Pat| matches!(it, Pat::Rest(_));
        let is_named_rest = |it: &&Pat| match it {
            Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
            _ => false,
        };
        if let Some(rest) = listed.iter().find(is_named_rest) {
            return unsupported(rest.span(), "in a kernel, `..` cannot be named: take a slice");
        }
        let parts = self.positions(listed.iter().collect(), is_rest, &self.known(ty), span)?;
        let parts = parts
            .into_iter()
            .map(|(nth, part, ty)| Ok((nth, self.subpattern(part, &ty, borrows)?)));
        parts.collect::<Result<_>>().map(Pattern::Parts)
    }

    /// Pairs a list that may have a `..` with the positions and types of the parts of `ty`.
    pub(super) fn positions<'p, P>(
        &mut self,
        mut listed: Vec<&'p P>,
        is_rest: impl Fn(&P) -> bool,
        ty: &Ty,
        span: Span,
    ) -> Result<Vec<(usize, &'p P, Ty)>> {
        if ty.shape() == Some(Shape::Slice) {
            return unsupported(span, "kernels have no slice patterns: test `len()`, and index");
        }
        let fields = self.program.fields(ty)?;
        let length = self.program.infer.concrete(ty).length();
        let count = length.map_or(fields.len(), |len| len as usize);
        let rest = listed.iter().position(|part| is_rest(part));
        listed.retain(|part| !is_rest(part));
        if listed.len() > count || (rest.is_none() && listed.len() < count) {
            return mistake(span, format!("this does not match `{}`", self.program.show(ty)));
        }
        let skipped = count - listed.len();
        let place = |(nth, part): (usize, &'p P)| {
            let nth = if rest.is_some_and(|rest| nth >= rest) { nth + skipped } else { nth };
            (nth, part, ty.element().unwrap_or_else(|| &fields[nth].1).clone())
        };
        Ok(listed.into_iter().enumerate().map(place).collect())
    }

    fn bound(&mut self, operator: Operator, value: &syn::Expr, ty: &Ty) -> Result<Pattern> {
        Ok(Pattern::Compare(operator, self.expect(value, ty)?.into()))
    }

    /// Whether a lone name in a pattern is a constant to compare with, and not a new variable.
    fn is_constant(&mut self, pattern: &syn::PatIdent) -> Result<bool> {
        let (ident, name) = (&pattern.ident, name_of(&pattern.ident));
        if pattern.by_ref.is_some() || pattern.mutability.is_some() || pattern.subpat.is_some() {
            return Ok(false);
        }
        // Only a name that looks like a constant is worth fetching another module for.
        let is_upper = name.starts_with(char::is_uppercase);
        let key = (Space::Value, name);
        let scopes = &self.program.scopes;
        let mut chain = std::iter::successors(Some(self.env.scope), |it| scopes[*it].parent);
        if !is_upper && !chain.any(|scope| scopes[scope].names.contains_key(&key)) {
            return Ok(false);
        }
        let path = std::slice::from_ref(ident);
        match self.program.resolve(self.env.scope, path, Want::Value) {
            Ok(Def::Function(function)) => Ok(function.is_constant),
            Ok(_) => Ok(true),
            Err(Error::Mistake(..)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn binder(&mut self, binder: &syn::PatIdent, ty: &Ty, borrows: bool) -> Result<Pattern> {
        let (name, mutable) = (Some(&binder.ident), binder.mutability.is_some());
        let pattern = if binder.by_ref.is_some() || (borrows && !mutable) {
            Pattern::Borrow(self.declare(name, ty.clone().reference()))
        } else {
            Pattern::Bind { local: self.declare(name, ty.clone()), mutable }
        };
        Ok(match &binder.subpat {
            Some((_, inner)) => Pattern::All(vec![pattern, self.subpattern(inner, ty, borrows)?]),
            None => pattern,
        })
    }
}
