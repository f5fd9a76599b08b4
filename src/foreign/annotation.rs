//! Reads the comments above a definition, such as `-- @total @range 0 65535`.

use crate::ir::{Elements, Promises, Purity, TextSource};

use super::Error;
use super::source::Source;

#[derive(Clone, Copy, Default)]
pub struct Annotations {
    pub promises: Promises,
    pub is_inline: bool,
    pub is_opaque: bool,
}

impl Annotations {
    /// Reads the comment lines directly above `offset`, if that is where a line's code starts. A word that is
    /// not an annotation ends its line, since documentation tools have tags of their own.
    pub fn above(source: &Source, offset: usize) -> Result<Annotations, Error> {
        let mut annotations = Annotations::default();
        let indent =
            source.bytes[..offset].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let Some(earlier) = source.bytes[..offset - indent].strip_suffix(b"\n") else {
            return Ok(annotations);
        };
        let mut end = earlier.len();
        for line in earlier.rsplit(|&byte| byte == b'\n') {
            let Some(comment) = line.trim_ascii_start().strip_prefix(b"--") else { break };
            let comment = String::from_utf8_lossy(comment);
            // This may be the end of a block comment, whose lines promise nothing.
            if comment.trim_end().ends_with("]]") {
                break;
            }
            if annotations.read(&comment).is_none() {
                let help = "write the least and the greatest result, as in `@range 0 255`";
                return Err(source.error(end - line.len()..end, "malformed `@range`", help));
            }
            end = end.saturating_sub(line.len() + 1);
        }
        Ok(annotations)
    }

    fn read(&mut self, comment: &str) -> Option<()> {
        let promises = &mut self.promises;
        let mut words = comment.split_whitespace();
        while let Some(word) = words.next() {
            match word {
                "@pure" => promises.purity = promises.purity.min(Purity::Pure),
                "@total" => promises.purity = promises.purity.min(Purity::Total),
                "@cheap" => promises.purity = Purity::Cheap,
                "@splits" => promises.text = promises.text.max(TextSource::Splits),
                "@unicode" => promises.text = promises.text.max(TextSource::Unicode),
                "@surrogates" => promises.text = TextSource::Surrogates,
                "@copies" => promises.elements = Elements::Copied,
                "@appends" => promises.elements = Elements::Appended,
                "@detached" => promises.is_detached = true,
                "@inline" => self.is_inline = true,
                "@opaque" => self.is_opaque = true,
                "@range" => {
                    let (low, high) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
                    promises.range = Some((low <= high).then_some((low, high))?);
                }
                _ => break,
            }
        }
        Some(())
    }
}
