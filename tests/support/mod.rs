//! The rig, and those of its parts whose libraries the benchmark has no use for.

mod browser;
mod collector;

pub(crate) use forgeyard_rig::*;

pub(crate) use self::{browser::*, collector::*};
