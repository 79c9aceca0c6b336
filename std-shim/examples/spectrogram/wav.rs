//! Reading WAV files a piece at a time, mixed down to one channel.
//!
//! The `hound` crate is not used because it refuses 64-bit floats, loses its place after a chunk of
//! odd length, and misreads 24 bits in 32.

use crate::Failure;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::ops::RangeInclusive;
use std::path::Path;

/// At a lower rate, a band could fall between two bins.
const RATES: RangeInclusive<u32> = 4000..=768_000;
/// The square of a larger float could overflow.
const LOUDEST: f64 = 1e15;
const INTEGERS: u16 = 1;
const FLOATS: u16 = 3;
const EXTENSIBLE: u16 = 0xfffe;

pub struct Wav {
    pub format: Format,
    /// The samples in each channel.
    pub len: u64,
    file: BufReader<File>,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub rate: u32,
    pub channels: usize,
    /// The bytes in a sample. One with fewer bits than that has them at the top.
    pub width: usize,
    pub is_float: bool,
}

impl Wav {
    /// Reads everything up to the first sample.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let about = path.metadata()?;
        if !about.is_file() {
            return Err("it is not a plain file".into());
        }
        let (mut file, size) = (BufReader::new(File::open(path)?), about.len());
        match &bytes::<12>(&mut file) {
            _ if size == 0 => return Err("it is empty".into()),
            Ok([b'R', b'I', b'F', b'F', .., b'W', b'A', b'V', b'E']) => {}
            Ok([.., b'W', b'A', b'V', b'E']) => {
                return Err("RF64 and RIFX are not supported".into());
            }
            _ => return Err("it is not a WAV file".into()),
        }
        let (mut format, mut read) = (None, 12);
        loop {
            let (name, len) = (bytes::<4>(&mut file)?, u32::from_le_bytes(bytes(&mut file)?));
            read += 8;
            if &name == b"data" {
                let format: Format = format.ok_or("its samples come before their format")?;
                let left = size.saturating_sub(read);
                // A program that writes to a pipe cannot go back to fill in the length.
                let len = if len == u32::MAX { left } else { len.into() };
                if len > left {
                    return Err(
                        format!("it is cut short, at {left} of {len} bytes of samples").into()
                    );
                }
                return Ok(Self {
                    format,
                    len: len / (format.channels * format.width) as u64,
                    file,
                });
            }
            let padded = u64::from(len).next_multiple_of(2);
            let mut start = Vec::new();
            file.by_ref().take(u64::from(len).min(40)).read_to_end(&mut start)?;
            file.seek_relative((padded - start.len() as u64) as i64)?;
            read += padded;
            if &name == b"fmt " && read <= size {
                format = Some(Format::parse(&start)?);
            }
        }
    }

    /// Appends the next `count` samples, each the mean of its channels, with full scale at 1.
    pub fn read(&mut self, count: usize, samples: &mut Vec<f32>) -> Result<(), Failure> {
        let Format { channels, width, .. } = self.format;
        let mut instant = vec![0; channels * width];
        for _ in 0..count {
            self.file.read_exact(&mut instant)?;
            let sum: f64 = instant.chunks(width).map(|sample| self.format.decode(sample)).sum();
            let mean = sum / channels as f64;
            if !(-LOUDEST..=LOUDEST).contains(&mean) {
                return Err(format!("a sample is {mean:e}, where full scale is 1").into());
            }
            samples.push(mean as f32);
        }
        Ok(())
    }
}

impl Format {
    fn parse(chunk: &[u8]) -> Result<Self, Failure> {
        let half = |at: usize| match chunk.get(at..at + 2) {
            Some(&[low, high]) => Ok(u16::from_le_bytes([low, high])),
            _ => Err("its format is incomplete"),
        };
        let encoding = if half(0)? == EXTENSIBLE { half(24)? } else { half(0)? };
        let rate = u32::from(half(4)?) | u32::from(half(6)?) << 16;
        let [channels, block, bits] = [half(2)?, half(12)?, half(14)?].map(usize::from);
        let width = bits.div_ceil(8);
        Err(match (encoding, width) {
            (INTEGERS, 1..=4) | (FLOATS, 4 | 8) => {
                if channels == 0 || block != channels * width {
                    format!("it claims {channels} channels of {bits} bits in {block} bytes")
                } else if !RATES.contains(&rate) {
                    format!("its rate is {rate} Hz, and not {} to {}", RATES.start(), RATES.end())
                } else {
                    return Ok(Self { rate, channels, width, is_float: encoding == FLOATS });
                }
            }
            (INTEGERS | FLOATS, _) => {
                format!("its samples have {bits} bits, which is not supported")
            }
            _ => format!("its encoding is {encoding:#x}, and not plain integers or floats"),
        }
        .into())
    }

    fn decode(self, sample: &[u8]) -> f64 {
        let bits = sample.iter().fold(0u64, |bits, &byte| bits >> 8 | u64::from(byte) << 56);
        match (self.is_float, sample) {
            (true, [_, _, _, _]) => f32::from_bits((bits >> 32) as u32).into(),
            (true, _) => f64::from_bits(bits),
            (false, &[unsigned]) => f64::from(unsigned) / 128.0 - 1.0,
            (false, _) => bits as i64 as f64 / -(i64::MIN as f64),
        }
    }
}

fn bytes<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => io::Error::other("it ends before its samples start"),
        _ => error,
    })
}
