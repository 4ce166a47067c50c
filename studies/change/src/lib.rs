//! Picks tests for a change, and drafts its review.

mod coverage;
mod diff;
mod excerpt;
mod layout;
mod objections;
mod paths;
mod review;
mod sarif;
mod selection;
mod source;

pub use self::{review::CodeReviewAssistance, selection::TestSelectionHint};
