//! From text to token ids, as BERT's uncased WordPiece tokeniser does it.

use crate::{Failure, files};
use std::collections::HashMap;
use std::path::Path;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// A word with more characters than this is unknown.
const LONGEST_WORD: usize = 100;
/// These stand for themselves wherever a text has them.
const MARKERS: [&str; 5] = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"];

pub struct Vocabulary {
    ids: HashMap<String, u32>,
    unknown: u32,
    start: u32,
    end: u32,
}

impl Vocabulary {
    /// It must have `words` tokens, or it is cut short or is another model's.
    pub fn load(folder: &Path, words: usize) -> Result<Self, Failure> {
        files::read(&folder.join("vocab.txt"), |bytes| Self::new(str::from_utf8(bytes)?, words))
    }

    /// `list` has a token on each line.
    fn new(list: &str, words: usize) -> Result<Self, Failure> {
        let count = list.lines().count();
        if count != words {
            return Err(format!("it has {count} tokens, and `vocab_size` is {words}").into());
        }
        let ids: HashMap<_, _> = list.lines().map(str::to_owned).zip(0..).collect();
        let id = |token| ids.get(token).copied().ok_or(format!("it lacks the token {token}"));
        Ok(Self { unknown: id("[UNK]")?, start: id("[CLS]")?, end: id("[SEP]")?, ids })
    }

    /// At most `most` ids, with the markers at both ends, and whether any had to be left out.
    pub fn encode(&self, mut text: &str, most: usize) -> (Vec<u32>, bool) {
        let mut ids = vec![self.start];
        while !text.is_empty() && ids.len() < most {
            let found = |marker| Some((text.find(marker)?, marker, *self.ids.get(marker)?));
            let marker = MARKERS.into_iter().filter_map(found).min();
            let (at, name, id) = marker.unwrap_or((text.len(), "", 0));
            for word in spaced(&text[..at]).split_whitespace() {
                ids.extend(self.pieces(word).unwrap_or(vec![self.unknown]));
            }
            ids.extend(marker.map(|_| id));
            text = &text[at + name.len()..];
        }
        let is_cut = ids.len() >= most;
        ids.truncate(most - 1);
        ids.push(self.end);
        (ids, is_cut)
    }

    /// The longest known piece at each step, if that covers the word.
    fn pieces(&self, word: &str) -> Option<Vec<u32>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let (mut ids, mut rest) = (Vec::new(), word);
        while !rest.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let known = |end| Some((end, self.ids.get(&format!("{prefix}{}", rest.get(..end)?))?));
            let (end, &id) = (1..=rest.len()).rev().find_map(known)?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}

/// In lower case, with no accents or invisible characters, and with spaces around each mark of
/// punctuation and each Chinese character.
fn spaced(text: &str) -> String {
    use GeneralCategory::{Control, Format, NonspacingMark, PrivateUse};
    let is_seen = |&c: &char| {
        let is_hidden = matches!(c.general_category(), Control | Format | PrivateUse);
        matches!(c, '\t' | '\n' | '\r') || !is_hidden && c != char::REPLACEMENT_CHARACTER
    };
    let letters = text.chars().filter(is_seen).nfd();
    let letters = letters.filter(|c| c.general_category() != NonspacingMark);
    let mut spaced = String::new();
    for c in letters.flat_map(char::to_lowercase) {
        let is_chinese = matches!(
            u32::from(c),
            0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x2a6df
                | 0x2a700..=0x2ceaf | 0x2f800..=0x2fa1f
        );
        let is_mark = c.is_ascii_punctuation()
            || c.general_category_group() == GeneralCategoryGroup::Punctuation;
        if is_chinese || is_mark { spaced.extend([' ', c, ' ']) } else { spaced.push(c) }
    }
    spaced
}
