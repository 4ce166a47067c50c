//! A place in a log, from which to read forwards and backwards. It needs no index, so a log costs only its text.

use std::iter::successors;

/// How far a reader looks along a line, and around where it began. This keeps the work linear.
const MAX_READ_BYTES: usize = 2000;
const MAX_READ_LINES: usize = 400;

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    log: &'a str,
    start: usize,
    end: usize,
    /// Counted from 0.
    pub(crate) index: usize,
}

impl<'a> Line<'a> {
    pub(crate) fn first(log: &'a str) -> Option<Self> {
        (!log.is_empty()).then(|| Self::starting(log, 0, 0))
    }

    pub(crate) fn all(log: &'a str) -> impl Iterator<Item = Self> {
        successors(Self::first(log), |line| line.next())
    }

    fn starting(log: &'a str, start: usize, index: usize) -> Self {
        let end = memchr::memchr(b'\n', &log.as_bytes()[start..]).map_or(log.len(), |length| start + length);
        Self { log, start, end, index }
    }

    /// The line that holds a later byte of the log.
    pub(crate) fn forward_to(self, offset: usize) -> Self {
        if offset <= self.end {
            return self;
        }
        let between = &self.log.as_bytes()[self.end..offset];
        let start = self.end + memchr::memrchr(b'\n', between).unwrap_or_default() + 1;
        Self::starting(self.log, start, self.index + memchr::memchr_iter(b'\n', between).count())
    }

    /// Where the line ends in the log.
    pub(crate) fn end(self) -> usize {
        self.end
    }

    pub(crate) fn whole(self) -> &'a str {
        &self.log[self.start..self.end]
    }

    /// What the tool itself printed: the line without what a wrapper such as BuildKit put before it.
    pub(crate) fn text(self) -> &'a str {
        let whole = self.whole();
        crate::tools::unwrap(&whole[..whole.floor_char_boundary(MAX_READ_BYTES)]).trim_end()
    }

    pub(crate) fn next(self) -> Option<Self> {
        (self.end + 1 < self.log.len()).then(|| Self::starting(self.log, self.end + 1, self.index + 1))
    }

    pub(crate) fn previous(self) -> Option<Self> {
        let end = self.start.checked_sub(1)?;
        let start = memchr::memrchr(b'\n', &self.log.as_bytes()[..end]).map_or(0, |newline| newline + 1);
        Some(Self { log: self.log, start, end, index: self.index - 1 })
    }

    pub(crate) fn after(self) -> impl Iterator<Item = Self> + Clone {
        successors(self.next(), |line| line.next()).take(MAX_READ_LINES)
    }

    /// Nearest first.
    pub(crate) fn before(self) -> impl Iterator<Item = Self> + Clone {
        successors(self.previous(), |line| line.previous()).take(MAX_READ_LINES)
    }
}
