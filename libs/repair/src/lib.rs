//! What code decides on the way to a fix: which commit to try next, what a drafter is shown, and whether its edits may be
//! tried. Nothing here does I/O.

pub mod bisect;
mod edit;
mod excerpts;
mod guard;
mod harness;
mod patch;
mod paths;
mod testing;
mod tree;

pub use self::{
    excerpts::{Leads, excerpts},
    guard::Guard,
    patch::{Part, Patch},
    paths::Denied,
    tree::Tree,
};
