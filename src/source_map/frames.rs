//! Chains of inlined calls, as frames that share their callers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{SourcePoint, SourcePos, Trail};

/// A chain of monadic binds inlines without bound. One that gets this deep is cut back to its two ends.
const DEEPEST: u32 = 64;
const KEPT_AT_EACH_END: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameId(pub u32);

pub struct Frame {
    pub point: SourcePoint,
    /// It precedes this one.
    pub caller: Option<FrameId>,
    pub depth: u32,
}

#[derive(Default)]
pub struct Frames(pub Vec<Frame>);

impl Frames {
    pub fn add(&mut self, point: SourcePoint, caller: Option<FrameId>) -> FrameId {
        let depth = caller.map_or(0, |caller| self[caller].depth + 1);
        self.0.push(Frame { point, caller, depth });
        FrameId(self.0.len() as u32 - 1)
    }

    /// The innermost first.
    pub fn chain(&self, frame: Option<FrameId>) -> impl Iterator<Item = SourcePoint> {
        std::iter::successors(frame, |&frame| self[frame].caller).map(|frame| self[frame].point)
    }
}

impl std::ops::Index<FrameId> for Frames {
    type Output = Frame;

    fn index(&self, frame: FrameId) -> &Frame {
        &self.0[frame.0 as usize]
    }
}

/// Spells positions out. The runtime's inlined code counts as part of its caller, as an operator would.
#[derive(Default)]
pub struct Speller {
    pub frames: Frames,
    known: FxHashMap<(SourcePoint, Option<FrameId>), FrameId>,
    /// By the address of a position.
    spelled: FxHashMap<usize, Option<FrameId>>,
}

impl Speller {
    pub fn frame(&mut self, pos: SourcePos) -> Option<FrameId> {
        let (point, callers) = (pos.point()?, self.spell(pos));
        match callers {
            Some(top) if point.is_built_in || self.frames[top].point == point => callers,
            _ => Some(self.push(point, callers)),
        }
    }

    fn spell(&mut self, pos: SourcePos) -> Option<FrameId> {
        if let Some(&spelled) = self.spelled.get(&pos.address()) {
            return spelled;
        }
        let spelled = match *pos.trail()? {
            Trail::Written(point) if point.is_built_in => return None,
            Trail::Written(point) => Some(self.push(point, None)),
            Trail::Inlined { code, call } => match (self.spell(code), self.spell(call)) {
                (Some(code), Some(call)) => self.stack(code, call),
                (code, call) => code.or(call),
            },
        };
        self.spelled.insert(pos.address(), spelled);
        spelled
    }

    /// Puts the chain of `code` on top of that of `call`, without what that has already: a function's makers are mostly
    /// its callers too.
    fn stack(&mut self, code: FrameId, call: FrameId) -> Option<FrameId> {
        let is_new = |point: &SourcePoint| !self.frames.chain(Some(call)).any(|caller| caller == *point);
        let mut points: SmallVec<[SourcePoint; 8]> = self.frames.chain(Some(code)).filter(is_new).collect();
        let mut callers = Some(call);
        if self.frames[call].depth + points.len() as u32 > DEEPEST {
            points.extend(self.frames.chain(callers.take()));
            points.drain(KEPT_AT_EACH_END..points.len() - KEPT_AT_EACH_END);
        }
        points.into_iter().rfold(callers, |callers, point| Some(self.push(point, callers)))
    }

    fn push(&mut self, point: SourcePoint, caller: Option<FrameId>) -> FrameId {
        *self.known.entry((point, caller)).or_insert_with(|| self.frames.add(point, caller))
    }
}
