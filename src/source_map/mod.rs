//! Leads from a line of the Lua back to the source.
//!
//! ```text
//! main.lua:27: in main chunk
//! ```
//!
//! becomes
//!
//! ```text
//! src/Shop.purs:25 in Shop.discount
//! src/Main.purs:36 in Main.main
//! ```
//!
//! `frames` spells positions out as chains of calls, `file` stores a map in the standard form, and `rewrite` applies
//! one to text, with `blame` choosing among the operations of a line.

mod blame;
mod file;
mod frames;
mod rewrite;

pub use file::Error;
pub use rewrite::{ChunkName, Rewriter};

use self::frames::{FrameId, Frames, Speller};
use crate::lua::Chunk;

pub struct SourceMap {
    frames: Frames,
    /// In order. Each line has one at its first column, which is the best for the line as a whole.
    segments: Vec<Segment>,
}

/// The text from here to the next segment comes from `frame`. Lines and columns count from 0, and columns are bytes.
#[derive(Clone, Copy)]
struct Segment {
    line: u32,
    column: u32,
    frame: FrameId,
}

impl SourceMap {
    /// The map of a chunk that was compiled with [`Positions::Kept`](crate::ir::Positions::Kept).
    pub fn of(chunk: &Chunk) -> SourceMap {
        crate::threads::with_deep_stack(|| {
            let (mut speller, mut segments) = (Speller::default(), Vec::<Segment>::new());
            // A line such as `end` goes with the one before it.
            let mut whole = chunk.marks.first().and_then(|mark| speller.frame(mark.pos));
            let (mut marks, mut start, mut own) = (&chunk.marks[..], 0, Vec::new());
            for (text, line) in lines(&chunk.bytes).zip(0..) {
                let count = marks.iter().take_while(|mark| mark.offset < start + text.len()).count();
                own.clear();
                own.extend(marks[..count].iter().filter_map(|mark| Some((mark, speller.frame(mark.pos)?))));
                // Of equals, the deepest inlining tells most: the others are likely among its callers.
                let best =
                    own.iter().rev().max_by_key(|(mark, frame)| (mark.role, speller.frames[*frame].depth));
                whole = best.map(|best| best.1).or(whole);
                segments.extend(whole.map(|frame| Segment { line, column: 0, frame }));
                for &(mark, frame) in own.iter().filter(|(mark, _)| mark.offset > start) {
                    if segments.last().is_none_or(|last| last.frame != frame) {
                        segments.push(Segment { line, column: (mark.offset - start) as u32, frame });
                    }
                }
                (marks, start) = (&marks[count..], start + text.len());
            }
            SourceMap { frames: speller.frames, segments }
        })
    }

    fn frame_at(&self, line: u32, column: u32) -> Option<FrameId> {
        let after = self.segments.partition_point(|segment| (segment.line, segment.column) <= (line, column));
        self.segments[..after].last().filter(|segment| segment.line == line).map(|segment| segment.frame)
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}
