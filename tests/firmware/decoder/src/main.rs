//! `decoder IMAGE` turns the image's defmt log, on standard input, into text.
//!
//! Debug messages mark progress. Only the one that ends a log is printed: the image stopped there.

use defmt_decoder::{DecodeError, Table};
use std::error::Error;
use std::io::Read;

fn main() -> Result<(), Box<dyn Error>> {
    let image = std::env::args_os().nth(1).ok_or("usage: decoder IMAGE <LOG")?;
    let table = Table::parse(&std::fs::read(image)?)?.ok_or("the image does not use defmt")?;
    let mut decoder = table.new_stream_decoder();
    let (mut bytes, mut progress, mut silent) = ([0; 1024], None, true);
    while let count @ 1.. = std::io::stdin().read(&mut bytes)? {
        decoder.received(&bytes[..count]);
        loop {
            let frame = match decoder.decode() {
                Err(DecodeError::UnexpectedEof) => break,
                frame => frame?,
            };
            let level = frame.level().map(|level| level.as_str());
            let line = frame.display(false).to_string();
            silent = false;
            match level {
                Some("debug") => progress = Some(line),
                Some("info") => {
                    progress = None;
                    println!("{line}");
                }
                _ => println!("{line}"),
            }
        }
    }
    if let Some(line) = progress {
        println!("{line}");
    }
    if silent { Err("the image logged nothing".into()) } else { Ok(()) }
}
