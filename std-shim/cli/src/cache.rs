//! `kernlet cache`.

use crate::label::Label;
use crate::{Answer, Outcome, text};
use clap::Subcommand;
use kernlet::cache::{self, Entry, Kind};
use kernlet::probe::Stored;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Command {
    /// List the entries, of every environment
    List,
    /// Remove the entries, of every environment
    Clear,
    /// Write an environment's entries to a bundle, which a program can embed or import
    Export {
        /// The bundle to write
        file: PathBuf,
    },
    /// Add a bundle's entries to an environment; those that it has already stay as they are
    Import {
        /// The bundle to read
        file: PathBuf,
    },
}

pub fn run(command: Command) -> Outcome<Answer> {
    let folder =
        cache::folder().ok_or("there is no cache folder: set KERNLET_CACHE_DIR or HOME")?;
    let folder = folder.to_string_lossy();
    let (table, summary, mut json) = match command {
        Command::List => {
            let entries = cache::list()?;
            let headings = ["environment", "device", "backend", "kind", "what", ">value"];
            let table = (!entries.is_empty())
                .then(|| text::table(&headings, entries.iter().map(row)) + "\n");
            let json = json!({ "entries": entries.iter().map(describe).collect::<Value>() });
            (table, format!("{} in {folder}", count(entries.len())), json)
        }
        Command::Clear => {
            let removed = cache::clear()?;
            (
                None,
                format!("Removed {} from {folder}", count(removed)),
                json!({ "removed": removed }),
            )
        }
        Command::Export { file } => {
            let (bundle, name) = (cache::export()?, file.to_string_lossy());
            crate::save(&file, &bundle)?;
            let json = json!({ "file": name, "bytes": bundle.len() });
            (None, format!("Wrote {} bytes to {name}", bundle.len()), json)
        }
        Command::Import { file } => {
            let added = cache::import_file(file)?;
            (None, format!("Added {} to {folder}", count(added)), json!({ "added": added }))
        }
    };
    json["folder"] = folder.into();
    Ok(Answer { text: table.unwrap_or_default() + &text::printable(&summary), json })
}

fn count(entries: usize) -> String {
    format!("{entries} {}", if entries == 1 { "entry" } else { "entries" })
}

fn kind(entry: &Entry) -> &'static str {
    if entry.kind == Kind::Probe { "probe" } else { "tune" }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn row(entry: &Entry) -> Vec<String> {
    let (what, value) = match Stored::from_entry(entry) {
        Some(Stored { probe, per_second, is_debug, .. }) => {
            let (label, build) = (Label::of(probe), if is_debug { " (debug build)" } else { "" });
            (format!("{label}{build}"), label.value(per_second))
        }
        None => (hex(&entry.name), hex(&entry.value)),
    };
    let Entry { environment, part, backend, .. } = entry.clone();
    vec![environment, part, backend, kind(entry).into(), what, value]
}

fn describe(entry: &Entry) -> Value {
    let figure = Stored::from_entry(entry).map(|stored| {
        let mut figure = Label::of(stored.probe).describe(Some(stored.per_second));
        figure["debug"] = stored.is_debug.into();
        figure
    });
    json!({
        "environment": entry.environment,
        "device": entry.part,
        "backend": entry.backend,
        "part": hex(&entry.part_id),
        "kind": kind(entry),
        "version": entry.version,
        "name": hex(&entry.name),
        "value": hex(&entry.value),
        "figure": figure,
    })
}
