//! Ranks the lines of a file by how near they are in meaning to a query, with the model
//! sentence-transformers/all-MiniLM-L6-v2.
//!
//! ```text
//! cargo run --release --example embed -- "how do I make it faster?" README.md
//! ```

mod download;
mod encoder;
mod files;
mod kernels;
#[cfg(test)]
mod tests;
mod words;

use encoder::Encoder;
use kernlet::Device;
use kernlet::ops::{self, Shaped};
use kernlet::stats::Collector;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use words::Vocabulary;

type Failure = Box<dyn std::error::Error>;

const USAGE: &str = "usage: embed [--model FOLDER] [--top COUNT] [--] QUERY FILE, which prints the \
                     10 lines of a UTF-8 file that are nearest in meaning to the query. With no \
                     folder, the model (91 MB) is fetched once from Hugging Face";

struct Request {
    model: Option<PathBuf>,
    top: usize,
    query: String,
    file: PathBuf,
}

fn main() -> ExitCode {
    let outcome = Request::parse(std::env::args_os().skip(1)).and_then(|request| match request {
        Some(request) => run(&kernlet::best()?, &request, &mut io::stdout()),
        None => Ok(writeln!(io::stdout(), "{USAGE}")?),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("embed: {error}");
    ExitCode::FAILURE
}

impl Request {
    /// `None` if help is asked for.
    fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Option<Self>, Failure> {
        let (mut model, mut top, mut plain) = (None, 10, Vec::new());
        while let Some(argument) = arguments.next() {
            match argument.to_str() {
                Some("--help" | "-h") => return Ok(None),
                Some("--model") => model = Some(arguments.next().ok_or(USAGE)?.into()),
                Some("--top") => {
                    let count = arguments.next().and_then(|it| it.to_str()?.parse().ok());
                    top = count.ok_or("`--top` takes a number of lines")?;
                }
                Some("--") => plain.extend(&mut arguments),
                Some(flag) if flag.starts_with("--") => return Err(USAGE.into()),
                _ => plain.push(argument),
            }
        }
        let [query, file] = plain.try_into().map_err(|_| USAGE)?;
        let query = query.into_string().ok().filter(|it| !it.trim().is_empty());
        let query = query.ok_or("the query is empty, or is not UTF-8")?;
        Ok(Some(Self { model, top, query, file: file.into() }))
    }
}

fn load(device: &Device, folder: &Path) -> Result<(Encoder, Vocabulary), Failure> {
    let encoder = Encoder::load(device, folder)?;
    Vocabulary::load(folder, encoder.config.words).map(|vocabulary| (encoder, vocabulary))
}

/// Writes a line for each of the nearest: its cosine with the query, its number, and its text.
fn run(device: &Device, request: &Request, out: &mut impl Write) -> Result<(), Failure> {
    let text = files::read(&request.file, |bytes| match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        _ => Err("it is not UTF-8 text: save it in that encoding".into()),
    })?;
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
    let lines: Vec<(&str, usize)> = lines.filter(|(line, _)| !line.is_empty()).collect();
    if lines.is_empty() {
        return Err(format!("{} has no text", request.file.display()).into());
    }

    let folder = request.model.clone().map_or_else(download::cached, Ok)?;
    let loaded = load(device, &folder);
    let (encoder, vocabulary) = loaded.map_err(|error| match request.model {
        Some(_) => error,
        None => format!("{error}. To fetch it again, remove {}", folder.display()).into(),
    })?;
    let files::Config { most_tokens, width, .. } = encoder.config;
    let encode = |&(text, number): &(&str, usize)| {
        let (ids, is_cut) = vocabulary.encode(text, most_tokens);
        if is_cut {
            let which = if number == 0 { "the query".into() } else { format!("line {number}") };
            eprintln!("only the first {most_tokens} tokens of {which} count");
        }
        ids
    };
    let texts: Vec<_> = [(&request.query[..], 0)].iter().chain(&lines).map(encode).collect();

    let start = Instant::now();
    encoder.warm_up(&texts, &Collector::new())?;
    let warming = start.elapsed();
    let embeddings = encoder.embed(&texts)?;
    let (count, running) = (lines.len(), start.elapsed() - warming);
    eprintln!("{count} lines on {device} in {running:.1?}, after a dry run of {warming:.1?}");

    let (query, others) = embeddings.split_at(width);
    let mut cosines = vec![0.0f32; count];
    ops::matvec(&ops::Here::new(), others.shaped([count, width])?, query, &mut cosines)?;
    if cosines.iter().any(|cosine| !cosine.is_finite()) {
        return Err("the model's results are not numbers: its weights may be damaged".into());
    }
    let mut ranked: Vec<_> = cosines.into_iter().zip(lines).collect();
    ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    for (cosine, (line, number)) in ranked.into_iter().take(request.top) {
        writeln!(out, "{cosine:6.3} {number:6}  {line}")?;
    }
    Ok(())
}
