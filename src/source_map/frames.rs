//! Chains of inlined calls, as frames that share their callers.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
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
        self.ids(frame).map(|frame| self[frame].point)
    }

    fn ids(&self, frame: Option<FrameId>) -> impl Iterator<Item = FrameId> {
        std::iter::successors(frame, |&frame| self[frame].caller)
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
    points: IndexSet<SourcePoint, FxBuildHasher>,
    /// By frame: the number of its point.
    point_of: Vec<usize>,
    /// By point: the last chain that was found to hold it.
    held_by: Vec<Option<FrameId>>,
    known: FxHashMap<(usize, Option<FrameId>), FrameId>,
    /// By the address of a position.
    spelled: FxHashMap<usize, Option<FrameId>>,
}

impl Speller {
    pub fn frame(&mut self, pos: SourcePos) -> Option<FrameId> {
        let (point, callers) = (pos.point()?, self.spell(pos));
        match callers {
            Some(top) if point.is_built_in || self.frames[top].point == point => callers,
            _ => Some(self.push_point(point, callers)),
        }
    }

    fn spell(&mut self, pos: SourcePos) -> Option<FrameId> {
        if let Some(&spelled) = self.spelled.get(&pos.address()) {
            return spelled;
        }
        let spelled = match *pos.trail()? {
            Trail::Written(point) if point.is_built_in => return None,
            Trail::Written(point) => Some(self.push_point(point, None)),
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
        let points_of = |frame| self.frames.ids(Some(frame)).map(|frame| self.point_of[frame.0 as usize]);
        self.held_by.resize(self.points.len(), None);
        points_of(call).for_each(|point| self.held_by[point] = Some(call));
        let mut points: SmallVec<[usize; 16]> =
            points_of(code).filter(|&point| self.held_by[point] != Some(call)).collect();
        let mut callers = Some(call);
        if self.frames[call].depth + points.len() as u32 > DEEPEST {
            points.extend(points_of(call));
            callers = None;
            points.drain(KEPT_AT_EACH_END..points.len() - KEPT_AT_EACH_END);
        }
        points.into_iter().rfold(callers, |callers, point| Some(self.push(point, callers)))
    }

    fn push_point(&mut self, point: SourcePoint, caller: Option<FrameId>) -> FrameId {
        let point = self.points.insert_full(point).0;
        self.push(point, caller)
    }

    fn push(&mut self, point: usize, caller: Option<FrameId>) -> FrameId {
        *self.known.entry((point, caller)).or_insert_with(|| {
            self.point_of.push(point);
            self.frames.add(self.points[point], caller)
        })
    }
}
