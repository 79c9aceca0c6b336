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
        self.row(case, peer, [ours.seconds * 1e6, theirs.seconds * 1e6], "us", &theirs.variant)
    }

    /// Our cost and the peer's, in any unit.
    pub fn row(
        &mut self,
        case: &str,
        peer: &'static str,
        costs: [f64; 2],
        unit: &str,
        remark: &str,
    ) -> io::Result<()> {
        let (mut out, ratio) = (io::stdout(), costs[1] / costs[0]);
        let first = self.ratios.is_empty();
        self.ratios.push((peer, ratio));
        if self.json {
            return writeln!(out, r#"{{"case": "{case}", "peer": "{peer}", "ratio": {ratio:.3}}}"#);
        }
        if first {
            let heads = "case            peer                 ours       theirs   ratio";
            writeln!(out, "{heads}  peer's best variant")?;
        }
        let [ours, theirs] =
            costs.map(|cost| format!("{cost:9.*} {unit}", if cost < 10.0 { 3 } else { 1 }));
        writeln!(out, "{case:15} {peer:12} {ours} {theirs} {ratio:7.2}  {remark}")
    }

    /// Notes every time.
    pub fn variants(&self, times: &[Time]) -> io::Result<()> {
        times.iter().try_for_each(|Time { contender, variant, seconds }| {
            self.note(&format!("    {:11.3} us  {contender}, {variant}", seconds * 1e6))
        })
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
