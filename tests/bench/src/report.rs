//! Printing comparisons, as a table or as JSON.

use crate::contest::Time;
use std::io::{self, Write};

/// Prints each comparison as it is made.
pub struct Report {
    json: bool,
    ratios: Vec<(&'static str, f64)>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { json, ratios: Vec::new() }
    }

    /// A line for people. Beside JSON it goes to the standard error.
    pub fn note(&self, text: &str) -> io::Result<()> {
        if self.json { writeln!(io::stderr(), "{text}") } else { writeln!(io::stdout(), "{text}") }
    }

    /// Our speed over the peer's: above 1, Kernlet is faster.
    pub fn compare(
        &mut self,
        case: &str,
        peer: &'static str,
        ours: &Time,
        theirs: &Time,
    ) -> io::Result<()> {
        let (mut out, ratio) = (io::stdout(), theirs.seconds / ours.seconds);
        let first = self.ratios.is_empty();
        self.ratios.push((peer, ratio));
        if self.json {
            return writeln!(out, r#"{{"case": "{case}", "peer": "{peer}", "ratio": {ratio:.3}}}"#);
        }
        if first {
            writeln!(
                out,
                "case          peer          ours, us  peer, us   ratio  peer's best variant"
            )?;
        }
        let (variant, ours, theirs) = (&theirs.variant, ours.seconds * 1e6, theirs.seconds * 1e6);
        writeln!(out, "{case:13} {peer:12} {ours:9.1} {theirs:9.1} {ratio:7.2}  {variant}")
    }

    /// Notes the geometric mean of the ratios to a peer, if there are any.
    pub fn mean(&self, peer: &str) -> io::Result<()> {
        let ratios = self.ratios.iter().filter(|(name, _)| *name == peer);
        let logs: Vec<f64> = ratios.map(|(_, ratio)| ratio.ln()).collect();
        if logs.is_empty() {
            return Ok(());
        }
        let (count, mean) = (logs.len(), (logs.iter().sum::<f64>() / logs.len() as f64).exp());
        self.note(&format!("geometric mean beside {peer}: {mean:.2} (cases: {count})"))
    }
}
