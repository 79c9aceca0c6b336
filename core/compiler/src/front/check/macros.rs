//! The standard macros that kernels have.

use super::Checker;
use crate::front::error::{Result, mistake, unsupported};
use crate::front::tree::{Expr, Kind, Operator};
use crate::front::types::Ty;
use crate::ir::Binary;
use quote::ToTokens;
use syn::Token;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;

impl Checker<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Expr> {
        let ident = &call.path.segments[call.path.segments.len() - 1].ident;
        let (name, span) = (ident.to_string(), ident.span());
        let (operands, default) = match name.as_str() {
            // A kernel means what a release build means.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => return Ok(Expr::unit(span)),
            "matches" => return self.matches(call),
            "print" | "println" | "eprint" | "eprintln" => return self.print(call, span),
            "assert" => (1, "assertion failed: "),
            "assert_eq" | "assert_ne" => (2, "assertion failed: "),
            "panic" => (0, "explicit panic"),
            "unreachable" => (0, "entered unreachable code"),
            "todo" | "unimplemented" => (0, "not implemented"),
            _ => {
                let instead = match name.as_str() {
                    "vec" => "use an array",
                    "dbg" => "use `eprintln!`",
                    "cfg" => "pass a `bool` argument",
                    _ => "write out what it expands to, or use a `fn`",
                };
                return unsupported(span, format!("kernels do not have `{name}!`: {instead}"));
            }
        };
        let args = call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated);
        let Some(args) = args.ok().filter(|args| args.len() >= operands) else {
            return mistake(span, format!("these are not the arguments of `{name}!`"));
        };
        let text = |nth: usize| args[nth].to_token_stream().to_string();
        let (test, shown) = match operands {
            0 => (Expr::bool(false, span), String::new()),
            1 => (self.expect(&args[0], &Ty::BOOL)?, text(0)),
            _ => {
                let (operator, sign) = match name.as_str() {
                    "assert_eq" => (Operator::Plain(Binary::Eq), "=="),
                    _ => (Operator::NotEqual, "!="),
                };
                let (left, right) = (self.infer(&args[0])?, self.infer(&args[1])?);
                (
                    self.compare(operator, left, right, span)?,
                    format!("{} {sign} {}", text(0), text(1)),
                )
            }
        };
        let message = match args.get(operands) {
            Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(message), .. })) => {
                message.value()
            }
            _ => format!("{default}{shown}"),
        };
        let ty = if operands == 0 { self.fresh() } else { Ty::unit() };
        Ok(Expr::new(Kind::Assert(test.into(), message), ty, span))
    }

    fn matches(&mut self, call: &syn::Macro) -> Result<Expr> {
        let parse = |input: ParseStream| {
            let (value, _): (syn::Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>());
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard.transpose()?))
        };
        let (value, pattern, guard) = call
            .parse_body_with(parse)
            .or_else(|error| mistake(error.span(), error.to_string()))?;
        let (span, value) = (call.bang_token.span, self.infer(&value)?);
        self.scoped(|it| {
            let pattern = it.pattern(&pattern, &value.ty)?;
            let guard =
                guard.map_or(Ok(Expr::bool(true, span)), |guard| it.expect(&guard, &Ty::BOOL))?;
            Ok(Expr::choose(value.matches(pattern), guard, Expr::bool(false, span)))
        })
    }
}
