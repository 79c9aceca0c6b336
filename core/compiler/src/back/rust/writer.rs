//! The state of writing Rust text.

use super::Plan;
use super::window::Stepped;
use crate::back::lines::Lines;
use crate::ir::{Expr, Label, Value, definitions, walk};
use crate::passes::shape::Shapes;
use crate::{HashMap, HashSet};

/// Appends a formatted line.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.push(&line);
    }};
}
pub(super) use put;

/// Which code is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    /// What runs once for the group, outside the regions.
    Group,
    Fast,
    General,
}

/// A stretch of code that has a mask of its own. It is never entered, or gone on with, once the
/// mask is empty.
pub struct Scope {
    /// The variable that holds the mask.
    pub mask: String,
    /// The Rust label that ends the stretch.
    pub exit: String,
    /// The block or loop, unless it is one side of a branch or the whole region.
    pub label: Option<Label>,
    /// Whether the mask's bits are cheaper to test than its vector.
    pub by_bits: bool,
}

/// A test that no lane of `mask` is set.
pub fn is_empty(mask: &str, by_bits: bool) -> String {
    if by_bits { format!("({mask}.bits == 0)") } else { format!("!s.any({mask}.lanes)") }
}

pub struct Writer<'a> {
    pub plan: &'a Plan<'a>,
    pub version: Version,
    /// The enclosing scopes, outermost first.
    pub scopes: Vec<Scope>,
    /// Whether every lane was running when the batch began.
    pub began_full: bool,
    /// Whether a unit may have faulted since the batch began.
    pub faulted: bool,
    /// Whether units must be remembered as faulted, because they will run again.
    pub casualties: bool,
    /// Which of the batch's rows is being written, and the loop indices that all rows share.
    pub row: u32,
    pub common: HashSet<Value>,
    /// Whether the values that are the same all along a row have been computed for it.
    pub row_is_ready: bool,
    /// The loads that slide along an array, each with its loop's counter.
    pub windows: HashMap<Value, Value>,
    /// The loads that have pointers, in the fast version that is being written.
    pub stepped: HashMap<Value, Stepped>,
    pub definitions: HashMap<Value, Expr>,
    /// The values that something reads.
    pub used: HashSet<Value>,
    pub out: Lines,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan<'a>, casualties: bool) -> Self {
        let (definitions, mut used) = (definitions(&plan.kernel.body), HashSet::default());
        walk(&plan.kernel.body, &mut |stmt| used.extend(stmt.operands()));
        let (scopes, faulted, row, common, row_is_ready, out) = Default::default();
        let version = Version::Group;
        Self {
            plan,
            version,
            scopes,
            began_full: false,
            faulted,
            casualties,
            row,
            common,
            row_is_ready,
            windows: HashMap::default(),
            stepped: HashMap::default(),
            definitions,
            used,
            out,
        }
    }

    pub fn push(&mut self, line: &str) {
        self.out.push(line);
    }

    pub fn shapes(&self) -> &'a Shapes {
        match self.version {
            Version::Group => &self.plan.group,
            Version::Fast => &self.plan.fast,
            Version::General => &self.plan.general,
        }
    }

    /// The mask of the lanes that are running.
    pub fn active(&self) -> String {
        self.scopes.last().expect("masks are for regions").mask.clone()
    }

    /// Whether every lane is known to be running.
    pub fn is_full(&self) -> bool {
        self.began_full && self.scopes.len() == 1 && !self.faulted
    }
}
