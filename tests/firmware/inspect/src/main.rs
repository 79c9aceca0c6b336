//! Looks into a firmware image, on the host.

use object::elf::{SHF_ALLOC, SHF_WRITE};
use object::{File, Object, ObjectSection, ObjectSymbol, SectionFlags, SectionKind};
use std::error::Error;
use std::process::ExitCode;

const USAGE: &str = "usage: inspect IMAGE size           print its bytes of flash and of static RAM
       inspect IMAGE has OPCODE...  fail unless it has each of these Thumb instructions
       inspect IMAGE lacks TEXT...  fail if any of these is in a symbol's name, or in flash";

/// Each instruction's name, the bits that identify it, and their values.
const OPCODES: [(&str, u32, u32); 4] = [
    ("smlad", 0xfff0_00f0, 0xfb20_0000),
    ("smlal", 0xfff0_00f0, 0xfbc0_0000),
    ("sxtb16", 0xffff_f0c0, 0xfa2f_f080),
    ("vfma", 0xffb0_0f50, 0xeea0_0a00),
];

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Err(error) = run(&arguments) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(arguments: &[String]) -> Outcome {
    let [path, command, words @ ..] = arguments else { return Err(USAGE.into()) };
    let bytes = std::fs::read(path).map_err(|error| format!("{path}: {error}"))?;
    let image = File::parse(&*bytes).map_err(|error| format!("{path}: {error}"))?;
    let outcome = match (command.as_str(), words.is_empty()) {
        ("size", true) => size(&image),
        ("has", false) => words.iter().try_for_each(|name| has(&image, name)),
        ("lacks", false) => words.iter().try_for_each(|text| lacks(&image, text)),
        _ => return Err(USAGE.into()),
    };
    outcome.map_err(|error| format!("{path}: {error}").into())
}

fn has_flag<'a>(section: &impl ObjectSection<'a>, flag: u32) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0)
}

fn size(image: &File<'_>) -> Outcome {
    let (mut flash, mut ram) = (0, 0);
    for section in image.sections().filter(|section| has_flag(section, SHF_ALLOC)) {
        flash += section.data()?.len();
        ram += if has_flag(&section, SHF_WRITE) { section.size() } else { 0 };
    }
    println!("{flash} {ram}");
    Ok(())
}

fn lacks(image: &File<'_>, text: &str) -> Outcome {
    if image.symbols().next().is_none() {
        return Err("it has no symbols".into());
    }
    if let Some(name) = image.symbols().flat_map(|it| it.name()).find(|it| it.contains(text)) {
        return Err(format!("it has the symbol {name}").into());
    }
    let constants = |kind| matches!(kind, SectionKind::ReadOnlyData | SectionKind::Data);
    for section in image.sections().filter(|section| constants(section.kind())) {
        if String::from_utf8_lossy(section.data()?).contains(text) {
            return Err(format!("it has the text `{text}`").into());
        }
    }
    Ok(())
}

fn has(image: &File<'_>, name: &str) -> Outcome {
    let opcode = OPCODES.iter().find(|opcode| opcode.0 == name);
    let &(_, mask, bits) = opcode.ok_or(format!("the instruction `{name}` is not known"))?;
    let found = wide_instructions(image)?.iter().any(|word| word & mask == bits);
    if found { Ok(()) } else { Err(format!("it has no `{name}` instruction").into()) }
}

/// Every 32-bit Thumb instruction. The symbols `$t` and `$d` say where code and data start.
fn wide_instructions(image: &File<'_>) -> Outcome<Vec<u32>> {
    let text = image.section_by_name(".text").ok_or("it has no .text")?;
    let mut marks = vec![(text.address() + text.size(), false)];
    for symbol in image.symbols().filter(|it| it.section_index() == Some(text.index())) {
        if let Some(mark @ ("$t" | "$d")) = symbol.name()?.get(..2) {
            marks.push((symbol.address(), mark == "$t"));
        }
    }
    marks.sort_unstable();
    let mut found = Vec::new();
    for &[(start, _), (end, _)] in marks.array_windows().filter(|[(_, is_code), _]| *is_code) {
        let code = text.data_range(start, end - start)?.ok_or("a symbol is outside .text")?;
        let mut halves = code.as_chunks().0.iter().map(|&half| u32::from(u16::from_le_bytes(half)));
        while let Some(first) = halves.next() {
            if first >= 0xe800 {
                found.extend(halves.next().map(|second| first << 16 | second));
            }
        }
    }
    Ok(found)
}
